import sys

from bgsub_app.cli import main

if __name__ == "__main__":
    sys.exit(main())
