"""Where each command and option of the command line is in the window.

A twin is a menu's command, as in "@export", or a path of attributes from the main window or one
of its dialogs, as in "trial.plots". The empty key is the command itself.
"""

# These say how a terminal is to behave, or where a run without a project keeps its files.
ONLY_ON_A_TERMINAL = {"--json", "--work", "--no-window", "--keep-best"}
EVERYWHERE = {"--scheduler": "@cluster"}

_SURVEY = {
    "CLOUD": "@surveys",
    "--units": "units.horizontal",
    "--z-units": "units.vertical",
    "--crs": "units.crs",
}
_TRIAL = _SURVEY | {
    "--plots": "@layout",
    "--id-column": "@layout_by",
    "--ground": "field.surveys.ground",
    "--surveys": "@survey_table",
    "--book": "@book",
    "--exclude": "@exclusions",
    "--align": "@unalign_all",
}
_CUTS = {
    "--cuts": "@cuts",
    "--value-column": "cuts.form.lists.value_column",
    "--unit": "cuts.form.lists.unit",
    "--cut-area": "cuts.form.typed.area_m2",
    "--weight": "cuts.form.lists.weight",
    "--cut-id-column": "cuts.form.lists.id_column",
    "--date-column": "cuts.form.lists.date_column",
    "--dates": "cuts.form.lists.day_first",
    "--year": "cuts.form.typed.year",
    "--sheet": "cuts.form.lists.sheet",
}
_CAPTURES = {
    "CAPTURES": "@captures",
    "--shape": "ears.shape",
    "--camera": "camera.load",
    "--sam": "@checkpoint",
}
_SENSOR = {"--scanner": "sensor.axes.0", "--sensor": "sensor.sensor"}
_CAMERAS = {
    "--cameras": "cameras.cameras",
    "--photos": "cameras.photos",
    "--offset": "cameras.offset.0",
    "--cameras-crs": "cameras.crs",
    "--raise-by": "cameras.raise_m",
}
_SCANNER = {
    "--scanner": "designer.scanner.kind",
    "--density": "designer.scanner.density",
    "--scan-angle": "designer.scanner.angles",
    "--flying-height": "designer.scanner.flying",
    "--step": "designer.scanner.step",
    "--position": "designer.scanner.position.0",
    "--divergence": "designer.scanner.divergence",
    "--returns": "designer.scanner.returns",
    "--noise": "designer.scanner.noise",
}
_MODEL = {"--out": "models.save", "--model": "models.use", "--against": "models.use"}
SHARED = _TRIAL | _CUTS | _MODEL  # a command need not have all of these


def _in(form, **controls):
    """Each control's name, with the option that it stands for."""
    return {
        option: f"{form}.{name}"
        for name, options in controls.items()
        for option in options.split(" ")
    }


TWINS = {
    "open": {"": "@project", "PROJECT": "@project"},
    "demo": {"": "@demo", "FOLDER": "@demo_in"},
    "export": {"": "@export", "PROJECT": "@project", "--out": "@export",
               "--clouds": "@export_clouds"},
    "report": {"": "@report", "PROJECT": "@project", "--out": "@report"},
    "doctor": {"": "@doctor"},
    "fetch": {"": "@fetch", "--from": "@fetch_from", "--to": "@fetch_to"},
    "shortcut": {"": "@shortcut", "--remove": "@no_shortcut"},
    "ears measure": _CAPTURES | {
        "": "@accept", "--out": "@export", "--prompts": "@clicks", "--masks": "@masks",
        "--model": "models.use", "--assign": "tie.choose", "--husk": "ears.husk",
        "--by-plot": "@export", "--ball": "@ball", "--apply-ball": "ears.checking.balls.apply",
    } | _in("ears.checking.calipers", choose="--calipers --caliper-unit", apply="--apply-calipers"),
    "ears suggest": _CAPTURES | {"": "@suggest", "--out": "@export_suggestions"},
    "ears extract": {"": "@svo", "RECORDING": "@svo"}
    | _in("zed", capture="--out", every="--every", slider="--frames"),
    "ears train": _MODEL | _in(
        "models.ears.simulation", train="", shape="--shape", preset="--preset --patch-for",
        views="--ears", steps="--steps", rate="--learning-rate", seed="--seed",
    ),
    "ears tune": _MODEL | {"--shape": "ears.shape"} | _in(
        "models.ears.crop", train="", source="SOURCE", unit="--unit", beginning="--from-scratch",
        views="--views", steps="--steps", share="--simulated-share", rate="--learning-rate",
        seed="--seed",
    ),
    "ears evaluate": _in("models", score="", table="--shape", add="--model")
    | _in("scoring", count="--ears", seed="--seed"),
    "ears compare": _in(
        "models.ears.comparison", start=" --out", only="--methods", ears="--ears", steps="--steps",
        test_ears="--test-ears", seed="--seed",
    ),
    "cloud info": _SURVEY | {"": "@about_survey"},
    "plots measure": _TRIAL | {
        "": "field.table", "--out": "@export", "--clouds": "@export_clouds", "--wide": "@export",
    } | _in("field.surveys", cut="--ground-cut", voxel="--voxel"),
    "plots find": _SURVEY | {"": "@find", "--out": "@export_layout"}
    | _in("find", count="--count", rows="--rows"),
    "lai measure": _TRIAL | _SENSOR | {"": "@lai", "--out": "@export", "--model": "models.use"},
    "lai tune": _TRIAL | _SENSOR | _MODEL | {
        "--readings": "@readings", "--clumping": "@effective", "--value-column": "@readings_by",
        "--use": "models.lai.standings.use",
    } | _in(
        "models.lai.readings", start="", days="--within-days", slow="--strategies",
        steps="--steps", scenes="--scenes", seed="--seed",
    ),
    "lai simulate": _SCANNER | {"": "@simulate", "--set": "designer.maize.boxes.height_m"}
    | _in("designer", scan="--out", plots="--plots", load="--plants", export="--obj")
    | _in("designer.maize", stages="--stages", across="--size", seed="--seed"),
    "lai scan": _SCANNER | _in("designer", own=" MESH")
    | _in("mesh", scan="--out", unit="--unit", up="--up", soil="--soil", seed="--seed"),
    "lai train": _MODEL | _in(
        "models.lai.simulation", train="", scanner="--scanner", plants="--plants",
        network="--network", scenes="--scenes", steps="--steps", rate="--learning-rate",
        seed="--seed",
    ),
    "lai evaluate": _in("models", score="", table="--scanner", add="--model")
    | _in("scoring", count="--scenes", seed="--seed"),
    "lai compare": _in(
        "models.lai.comparison", start=" --out", only="--tables", scenes="--scenes",
        steps="--steps", test_scenes="--test-scenes", tuning_steps="--tuning-steps", seed="--seed",
    ),
    "biomass fit": _TRIAL | _CUTS | {"--out": "models.biomass.standings.export"} | _in(
        "models.biomass.cuts", start="", only="--methods", keep="--use", days="--within-days",
        place="--cut-outside", layers="--whole-network", starts="--start", seed="--seed",
    ),
    "biomass predict": _TRIAL | {"": "models.use", "--model": "models.add", "--out": "@export"},
    "biomass suggest": _TRIAL | _CUTS | {"": "@next_cuts"}
    | _in("next_cuts", confirm="--out", count="--count"),
    "biomass simulate": {"": "@simulate_cuts"} | _in(
        "trial", confirm="--out --project", crop="--crop", sensor="--sensors", plots="--plots",
        cuts="--cuts", dates="--dates", density="--density", length="--length", seed="--seed",
    ),
    "biomass pretrain": _MODEL | _in(
        "models.biomass.pretraining", train="", network="--network", stands="--stands",
        steps="--steps", seed="--seed",
    ),
    "biomass compare": _in(
        "models.biomass.comparison", start=" --out", crop="--crop", sensors="--sensors",
        only="--methods", trials="--trials", seed="--seed",
    ),
    "photos build": {"": "@build", "PHOTOS": "@build"}
    | _in("build", build="--out", quality="--quality", cost="--estimate")
    | _in("build.scale", choose="--calibration", flying_height="--flying-height",
          distance="--distance")
    | _in("control.form", load="--control", crs="--control-crs")
    | _in("ends", load="--ends", camera="--between"),
    "photos simulate": {"": "@simulate_flight"} | _in(
        "flight", confirm="--out", plots="--plots", photos="--photos", width_px="--width",
        flying_height="--flying-height", gps="--gps", altitude="--altitude", seed="--seed",
    ),
    "photos split": _TRIAL | _CUTS | _CAMERAS | {"": "@export_views"}
    | _in("data_set", confirm="--out", kind="--crops", days="--within-days")
    | _in("field.photos.pane.rule", kind="--rule", share="--least-share", along="--along",
          across="--across", most="--most"),
    "photos views": _TRIAL | _CAMERAS | {"": "@views", "--plot": "field.map"}
    | _in("views", export="--out", method="--method", steps="--steps", seed="--seed"),
}  # fmt: skip
