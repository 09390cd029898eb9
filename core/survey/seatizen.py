"""Facts about the classes of the Seatizen project's underwater classifier, DinoVdeau."""

from ..classes import name_key

# The score above which the classifier calls a class present, under each of its names.
_THRESHOLDS = {
    "Acropore_branched Acropora_Branching": 0.351,
    "Acropore_digitised Acropora_Digitate": 0.349,
    "Acropore_sub_massive Acropora_Submassive": 0.123,
    "Acropore_tabular Acropora_Tabular": 0.415,
    "Algae_assembly Algal_Assemblage": 0.434,
    "Algae_drawn_up Algae_Halimeda": 0.193,
    "Algae_limestone Algae_Coralline": 0.346,
    "Algae_sodding Algae_Turf": 0.410,
    "Atra/Leucospilota": 0.586,
    "Bleached_coral": 0.408,
    "Blurred": 0.300,
    "Dead_coral": 0.407,
    "Fish": 0.466,
    "Homo_sapiens": 0.402,
    "Human_object": 0.343,
    "Living_coral": 0.208,
    "Millepore Non-acropora_Millepora": 0.292,
    "No_acropore_encrusting Non-acropora_Encrusting": 0.227,
    "No_acropore_foliaceous Non-acropora_Foliose": 0.462,
    "No_acropore_massive Non-acropora_Massive": 0.333,
    "No_acropore_solitary Non-acropora_Coral_free": 0.415,
    "No_acropore_sub_massive Non-acropora_Submassive": 0.377,
    "Rock": 0.476,
    "Rubble": 0.417,
    "Sand": 0.548,
    "Sea_cucumber": 0.357,
    "Sea_urchins Sea_urchin": 0.335,
    "Sponge Sponges": 0.152,
    "Syringodium_isoetifolium": 0.476,
    "Thalassodendron_ciliatum": 0.209,
    "Useless": 0.315,
}
THRESHOLDS = {
    name_key(name): threshold for names, threshold in _THRESHOLDS.items() for name in names.split()
}

# The classifier scores this umbrella class high wherever it sees one of the coral forms.
LIVING_CORAL = name_key("Living_coral")
CORAL_FORMS = {
    key
    for key in THRESHOLDS
    if any(word in key for word in ("acropor", "millepor", "bleachedcoral"))
}

# Picture quality, people, and animals that have moved by the time the drone flies.
NON_HABITAT = {
    name_key(name)
    for name in (
        "Blurred",
        "Useless",
        "Unusable",
        "Fish",
        "Homo_sapiens",
        "Human_object",
        "Atra/Leucospilota",
        "Sea_cucumber",
        "Sea_urchins",
        "Sea_urchin",
    )
}
