JOBS = {}
Job = None
