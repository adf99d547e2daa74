from rarescore.cli import main

main(prog_name="rarescore")
