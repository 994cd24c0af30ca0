"""`python -m catrag_chain`, which is how `torchrun` and `accelerate launch` start the command."""

from catrag_chain.cli import main

raise SystemExit(main())
