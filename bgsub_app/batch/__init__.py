"""Many videos, one a task, on local processes or a Dask cluster. `runner.run_batch` is the way in."""
