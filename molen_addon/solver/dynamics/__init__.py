"""What it takes to move masses against loads, without friction. Everything here is in SI."""
