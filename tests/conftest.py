import os

from hypothesis import settings

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")

settings.register_profile("quick", derandomize=True, database=None, deadline=None, max_examples=25)
settings.load_profile("quick")

# A server may lack Qt's system libraries, which pip cannot install. The window's tests then skip.
try:
    import PySide6.QtWidgets  # noqa: F401
except ImportError:
    pytest_plugins = []
else:
    pytest_plugins = ["pytestqt.plugin"]
