"""Why a value is missing or doubtful. The codes are stable; scripts may rely on them."""

_EAR_FLAGS = {
    "end_hidden": "An end is hidden, so the length is inferred.",
    "mostly_hidden": "More than 70% is hidden, which is more than the model has learned from.",
    "cut_by_frame": "The edge of the photo cuts it.",
    "end_on": "It points toward or away from the camera, so the length is doubtful.",
    "tip_unsure": "Base and tip look alike, so the axis may point the wrong way.",
    "far": "It is too far from the camera, or too few pixels wide, to measure well.",
    "little_depth": "Less than a third of the mask has usable depth.",
    "unusual_size": "It is outside the model's range of sizes. Check the shape and the depth unit.",
    "poor_fit": "The completed shape does not fit the mask. Check the mask and the shape.",
    "empty_mask": "The mask is empty or tiny.",
    "no_depth": "The camera has no usable depth inside the mask.",
    "bad_capture": "The capture's files are missing or cannot be used.",
    "bad_prompt": "The clicks or the mask do not belong to this photo.",
    "photo_changed": "The photo was replaced after the ear was marked. Mark it again.",
}
PLOT_FLAGS = {
    "off_cloud": "The survey has no points in this plot.",
    "partly_off_cloud": "The survey covers less than 90% of the plot.",
    "few_points": "The plot has fewer than 50 points.",
    "no_canopy": "Nothing stands above the ground cut.",
    "ground_guess": "No clear soil was seen in or next to the plot, so the ground is a guess.",
    "ground_shifted": "The bare-soil survey was moved over 25 cm to meet this survey's soil.",
    "ground_not_bare": "The bare-soil survey shows a crop here, so the heights are too low.",
    "off_ground": "The bare-soil survey does not cover this plot; the soil around it was used.",
    "part_excluded": "Part of the plot is excluded. The traits are those of the rest.",
    "excluded": "Over 90% of the plot is excluded, so it has no traits.",
    "too_many_points": "The plot has over 20 million points. Divide it.",
    "too_tall": "Its points lie over 1,000 m apart in height. Check the unit of z.",
    "not_aligned": "Its place could not be checked against the other surveys, so it was not moved.",
    "bad_survey": "The survey's file is missing or cannot be used.",
}
LAI_FLAGS = {
    "no_pulses": "The survey is a surface, as from photos. Its LAI needs your own calibration.",
    "no_scanner": "The survey is a tripod's scan, and LAI needs the scanner's position.",
    "bad_scanner": "The scanner's position is under the ground, or far from the survey.",
    "not_one_scan": "The points are not one whole scan from the scanner's position.",
    "not_upward": "The tripod did not scan the leaves above it.",
    "like_tripod": "It was set to airborne, but its points crowd around one spot as a tripod's do.",
    "unusual_station": "The tripod's height or blind cone is outside what the model learned from.",
    "no_ground_returns": "Too few pulses reach the soil, or its points are missing or blurred.",
    "returns_missing": "Some of the pulses' returns were left out, which falsifies the gaps.",
    "thinned": "The cloud was thinned to voxels, which falsifies the gaps.",
    "sparse_scan": "The scan is sparser than any that the LAI model has learned from.",
    "steep_scan": "The pulses slant over 55°, which is more than the LAI model has learned from.",
    "unusual_canopy": "Its height or LAI is outside the range that the model has learned from.",
    "partly_seen": "The tripod sees only part of the plot. The rest is taken to be alike.",
    "far_from_tripod": "It is over 3 m from the tripod, where the interval is too narrow.",
    "not_seen": "The tripod sees too little of the plot.",
    "bad_model": "The project's LAI model is missing or cannot be used.",
    "wrong_model": "The LAI model is for another kind of sensor.",
}
BIOMASS_FLAGS = {
    "was_cut": "The plot was cut for this survey, or before it.",
    "hole": "A row has a bare patch, maybe from a cut, which lowers the biomass. Exclude it.",
    "no_skill": "The biomass model does not tell the plots of one date apart.",
    "extrapolated_size": "The canopy is smaller or larger than any that was cut.",
    "extrapolated_date": "The survey is not within the cuts' dates, so the interval is a guess.",
    "interpolated_date": "No cut is within 10 days of the survey, so the interval is a guess.",
    "other_field": "The cuts were taken in another field, so the interval is a guess.",
    "other_sensor": "The cloud sees much more or less deeply into the crop than the cuts' did.",
    "other_thinning": "The cloud was thinned to voxels or has other returns, unlike the cuts'.",
    "too_sparse": "The cloud is too sparse for this biomass model. Fit one on this survey.",
    "bad_biomass_model": "The project's biomass model is missing or cannot be used.",
}
FLAGS = _EAR_FLAGS | PLOT_FLAGS | LAI_FLAGS | BIOMASS_FLAGS


def raised(**conditions: object) -> tuple[str, ...]:
    """The flags whose conditions hold, in the order given."""
    return tuple(flag for flag, holds in conditions.items() if holds)
