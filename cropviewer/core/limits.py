"""The most that is read from a user's files. docs/size-limits.md states each of these."""

# Captures
CAPTURES = 100_000  # in one folder, with its subfolders
FOLDER_FILES = 1_000_000
CAPTURE_MEGAPIXELS = 50
EARS_IN_MASK = 1_000
CAMERA_FILE_MB = 1  # also a calibration, or a .prj

# Surveys
POINTS = 2_000_000_000
TILES = 5_000
SURVEY_KM = 20
COORDINATE_KM = 1_000_000
PLOT_POINTS = 20_000_000
PLOT_HEIGHT_M = 1_000
COMPRESSED_PCD_MB = 800  # unpacked: it is one block, and is held twice
RASTER_BLOCK_MB = 2_000  # of a GeoTIFF's strip or tile, which is unpacked whole
LINE_MB = 10

# Tables and layouts
TABLE_MB = 250
TABLE_ROWS = 1_048_576  # as in Excel
TABLE_COLUMNS = 5_000
TABLE_CELLS = 30_000_000
GIS_MB = 500
PLOTS = 100_000
PLOT_SIDE_M = 1_000

# Photos
PHOTOS = 10_000
PHOTO_MEGAPIXELS = 175  # Pillow stops at 179
CAMERAS = 50_000
POSES_MB = 500
COLMAP_IMAGES_MB = 20_000  # it lists every feature, and those are skipped
CONTROL_POINTS = 500
CONTROL_MARKS = 10_000

# Meshes, scans and models
OBJ_MB = 500
SCANS = 5_000
SCAN_MB = 1_000
SCAN_POINTS = 50_000_000
MODEL_MB = 1_000
SAM_CHECKPOINT_MB = 4_000
