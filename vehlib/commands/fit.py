"""``vehlib fit``: a tire file and a report from rig data."""

import json
import warnings
from pathlib import Path

import click

from vehlib.errors import InputError, ValidityWarning


@click.command("fit")
@click.argument("data", nargs=-1, required=True, type=Path)
@click.option("-o", "tire_file", type=Path, required=True, metavar="TIRE_FILE", help="The tire: a .tir or .yaml file.")
@click.option("--report", "folder", type=Path, metavar="DIR", help="The report's folder.  [default: NAME_report]")
@click.option(
    "--model",
    type=click.Choice(["tir", "magic", "unitire", "dugoff"], case_sensitive=False),
    help="The law.  [default: tir (MF 6.1) for a .tir file, else chosen from the data]",
)
@click.option("--signs", metavar="iso|sae|adapted_sae", help="The data's signs.  [default: told from the data]")
@click.option("--column", "columns", nargs=2, multiple=True, metavar="QUANTITY HEADER", help="Name a column.")
@click.option("--symmetric", is_flag=True, help="Take every shift at zero slip for an error of the rig.")
@click.option("--radius", type=float, metavar="METRES", help="The tire's unloaded radius.")
def command(
    data: tuple[Path, ...],
    tire_file: Path,
    folder: Path | None,
    model: str | None,
    signs: str | None,
    columns: tuple[tuple[str, str], ...],
    symmetric: bool,
    radius: float | None,
) -> None:
    """Fit a tire to rig data, and write it with a report.

    DATA is one or more CSV, Excel, .mat, Parquet or TYDEX files with the columns kappa, alpha, fz and any of fx, fy,
    mz, camber and pressure. They are in SI unless a header states a unit, as in "alpha [deg]". The names of Formula
    Student data (SA, SL, IA, FZ, ...) are known too.
    """
    from vehlib.fitting import fit_tire
    from vehlib.tables import replacing
    from vehlib.tires import save_tire
    from vehlib.workbook.report import write_report

    if tire_file.suffix.lower() not in (".tir", ".yaml", ".yml") or tire_file.is_dir():
        raise InputError(f"{tire_file}: name a .tir or .yaml file after -o.")
    if tire_file.resolve() in [path.resolve() for path in data]:
        raise InputError(f"{tire_file}: the tire would overwrite its own data. Name another file after -o.")
    if tire_file.suffix.lower() == ".tir":
        if model not in (None, "tir"):
            raise InputError(f"{tire_file}: a .tir file holds MF 6.1. Name a .yaml file for --model {model}.")
        model = "tir"
    options = {"model": model, "signs": signs, "columns": dict(columns), "symmetric": symmetric, "radius": radius}
    options["name"] = tire_file.stem
    with warnings.catch_warnings(action="ignore", category=ValidityWarning):  # the summary lists them
        fit = fit_tire(data, **options)  # type: ignore[arg-type]
    parameters = {"data": "\n".join(map(str, data)), "options": json.dumps(options)}
    with replacing(tire_file) as draft:  # so that neither is renewed without the other
        save_tire(fit.tire, draft)
        report = write_report("tire_fit", parameters, folder or tire_file.with_name(f"{tire_file.stem}_report"))
    click.echo(f"{fit}\nWrote {tire_file} and {report}")
