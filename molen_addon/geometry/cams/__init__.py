"""Disc cams: motion laws (`laws`), follower contact (`followers`) and the profile (`disc`)."""
