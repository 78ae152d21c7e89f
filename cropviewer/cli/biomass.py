"""`cropviewer biomass ...`"""

from typer import Typer

app = Typer(help="Biomass for every plot, from a few cuts.")
