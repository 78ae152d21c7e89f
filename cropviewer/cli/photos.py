"""`cropviewer photos ...`"""

from typer import Typer

app = Typer(help="Surveys from drone photos, each plot's photos, and new views of a plot.")
