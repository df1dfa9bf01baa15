import sys

from sentcomp.cli import main

sys.exit(main())
