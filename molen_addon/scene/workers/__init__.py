"""Running long work in other processes, so that Blender stays responsive without Python threads.

A generator function on plain data goes in, and what it yields comes out in a `Job`'s `results`.
Start at `pool.RemoteJob`, which runs one in a worker process. `jobs` has the base class, with
progress and cancellation; `worker` is the program that the process runs, and describes the
protocol; `transfer` pickles what passes between the two. What an edit's job does is in `work`.
"""
