import os

from hypothesis import settings

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")

settings.register_profile("quick", derandomize=True, database=None, deadline=None, max_examples=25)
settings.load_profile("quick")
