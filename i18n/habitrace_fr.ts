<?xml version='1.0' encoding='utf-8'?>
<TS version="2.1" language="fr" sourcelanguage="en">
  <extra-po-header-last-translator>Model-translated; not yet read by a French speaker</extra-po-header-last-translator>
  <context>
    <name>HabiTrace</name>
    <message>
      <source>Set-up</source>
      <translation>Installation</translation>
    </message>
    <message>
      <source>Set up HabiTrace</source>
      <translation>Installer HabiTrace</translation>
    </message>
    <message>
      <source>Download the libraries and the pretrained weights that HabiTrace needs.</source>
      <translation>Télécharge les bibliothèques et les poids pré-entraînés dont HabiTrace a besoin.</translation>
    </message>
    <message>
      <source>Run this once. In QGIS it builds a Python environment of its own, outside the plugin folder, and changes nothing in QGIS's. After pip install the libraries are already there, so it fetches only the weights. Other steps use the network only to download a model or photos that you name.</source>
      <translation>À lancer une fois. Dans QGIS, crée un environnement Python à part, hors du dossier de l’extension, sans rien changer à celui de QGIS. Après pip install, les bibliothèques sont déjà là et seuls les poids sont téléchargés. Les autres traitements n’utilisent le réseau que pour télécharger un modèle ou des photos que vous désignez.</translation>
    </message>
    <message>
      <source>Install everything: about 2.6 GB, or up to 7.5 GB on Linux</source>
      <translation>Tout installer : environ 2,6 Go, ou jusqu’à 7,5 Go sous Linux</translation>
    </message>
    <message>
      <source>Otherwise about 1 GB, which maps with existing models and measures maps, but cannot train a network or outline.</source>
      <translation>Sinon environ 1 Go, ce qui permet de cartographier avec des modèles existants et de mesurer des cartes, mais pas d’entraîner un réseau ni de détourer.</translation>
    </message>
    <message>
      <source>Install from an offline folder</source>
      <translation>Installer depuis un dossier hors ligne</translation>
    </message>
    <message>
      <source>One that SAVE_FOLDER filled, on a computer with the same system and version of Python.</source>
      <translation>Un dossier rempli par SAVE_FOLDER, sur un ordinateur ayant le même système et la même version de Python.</translation>
    </message>
    <message>
      <source>Use an existing interpreter</source>
      <translation>Utiliser un interpréteur existant</translation>
    </message>
    <message>
      <source>One that already has HabiTrace's libraries. None is installed, and the choice is kept.</source>
      <translation>Il doit déjà avoir les bibliothèques de HabiTrace. Aucune n’est installée, et ce choix est conservé.</translation>
    </message>
    <message>
      <source>Python to build from</source>
      <translation>Python de départ</translation>
    </message>
    <message>
      <source>Python 3.14, to build the environment from. Found for you if empty.</source>
      <translation>Python 3.14, pour créer l’environnement. Trouvé automatiquement si vide.</translation>
    </message>
    <message>
      <source>Outlining model</source>
      <translation>Modèle de détourage</translation>
    </message>
    <message>
      <source>SAM, SAM 2 or SAM 2.1: a Hugging Face name, which is downloaded, a folder in that layout, or an original SAM .pth file.</source>
      <translation>SAM, SAM 2 ou SAM 2.1 : un nom Hugging Face, qui est téléchargé, un dossier de même structure, ou un fichier .pth du SAM d’origine.</translation>
    </message>
    <message>
      <source>Build the environment afresh</source>
      <translation>Recréer l’environnement</translation>
    </message>
    <message>
      <source>To repair it, or to stop using an existing interpreter.</source>
      <translation>Pour le réparer, ou pour ne plus utiliser un interpréteur existant.</translation>
    </message>
    <message>
      <source>Install Dask too</source>
      <translation>Installer aussi Dask</translation>
    </message>
    <message>
      <source>To send long jobs to a cluster.</source>
      <translation>Pour envoyer les longs calculs sur une grappe.</translation>
    </message>
    <message>
      <source>Also fill an offline folder</source>
      <translation>Remplir aussi un dossier hors ligne</translation>
    </message>
    <message>
      <source>With the libraries and models, for a computer that has no connection.</source>
      <translation>Avec les bibliothèques et les modèles, pour un ordinateur sans connexion.</translation>
    </message>
    <message>
      <source>Diagnostics report</source>
      <translation>Rapport de diagnostic</translation>
    </message>
    <message>
      <source>Write a report on this installation, to send with a question.</source>
      <translation>Écrit un rapport sur cette installation, à joindre à une question.</translation>
    </message>
    <message>
      <source>It lists versions, and whether each library loads. It holds no passwords, tokens or values of environment variables, and works when set-up has failed.</source>
      <translation>Il donne les versions et indique si chaque bibliothèque se charge. Il ne contient ni mot de passe, ni jeton, ni valeur de variable d’environnement, et fonctionne même si l’installation a échoué.</translation>
    </message>
    <message>
      <source>Report</source>
      <translation>Rapport</translation>
    </message>
    <message>
      <source>Plain text.</source>
      <translation>Texte brut.</translation>
    </message>
    <message>
      <source>Simulated demo site</source>
      <translation>Site de démonstration simulé</translation>
    </message>
    <message>
      <source>Simulate a small reef, with every kind of evidence that the workflows take.</source>
      <translation>Simule un petit récif, avec tous les types de données qu’acceptent les chaînes de traitement.</translation>
    </message>
    <message>
      <source>None of it is real. The survey, the labels and the photos cover its western part. The survey's field of view is 45° along the track and 60° across.</source>
      <translation>Rien n’y est réel. Le relevé, les étiquettes et les photos couvrent sa partie ouest. Le champ de vision du relevé est de 45° dans l’axe de la route et de 60° en travers.</translation>
    </message>
    <message>
      <source>Boat survey</source>
      <translation>Relevé en bateau</translation>
    </message>
    <message>
      <source>Ground-truth points</source>
      <translation>Points de vérité terrain</translation>
    </message>
    <message>
      <source>Percent-cover quadrats</source>
      <translation>Quadrats de recouvrement</translation>
    </message>
    <message>
      <source>A few labelled polygons</source>
      <translation>Quelques polygones étiquetés</translation>
    </message>
    <message>
      <source>Orthomosaic</source>
      <translation>Orthomosaïque</translation>
    </message>
    <message>
      <source>Sonar backscatter</source>
      <translation>Rétrodiffusion sonar</translation>
    </message>
    <message>
      <source>True habitats</source>
      <translation>Habitats réels</translation>
    </message>
    <message>
      <source>Width (pixels)</source>
      <translation>Largeur (pixels)</translation>
    </message>
    <message>
      <source>Each is 2 cm.</source>
      <translation>Chacun mesure 2 cm.</translation>
    </message>
    <message>
      <source>Output folder</source>
      <translation>Dossier de sortie</translation>
    </message>
    <message>
      <source>Example photos go into its subfolder photos.</source>
      <translation>Les photos d’exemple vont dans son sous-dossier photos.</translation>
    </message>
    <message>
      <source>Workflows</source>
      <translation>Chaînes de traitement</translation>
    </message>
    <message>
      <source>Map habitats from a survey</source>
      <translation>Cartographier les habitats d’après un relevé</translation>
    </message>
    <message>
      <source>Turn an orthomosaic and a survey's class scores into a habitat map.</source>
      <translation>Transforme une orthomosaïque et les scores de classes d’un relevé en carte des habitats.</translation>
    </message>
    <message>
      <source>A network learns from the surveyed part what each class looks like from above, then maps the whole orthomosaic. You get a styled map, its confidence, patches with their areas, a model to reuse on other flights, and a report.</source>
      <translation>Un réseau apprend sur la partie relevée l’aspect de chaque classe vue du ciel, puis cartographie toute l’orthomosaïque. Vous obtenez une carte stylée, sa confiance, les taches avec leurs surfaces, un modèle réutilisable sur d’autres vols, et un rapport.</translation>
    </message>
    <message>
      <source>A survey with no scores gets them from its photos, if you give a classifier.</source>
      <translation>Un relevé sans scores les tire de ses photos, si vous fournissez un classifieur.</translation>
    </message>
    <message>
      <source>Classes that the survey never detected, non-habitat columns, unusable frames and poor fixes are left out, and the report lists them.</source>
      <translation>Les classes jamais détectées, les colonnes qui ne sont pas des habitats, les images inutilisables et les positions imprécises sont écartées, et le rapport les énumère.</translation>
    </message>
    <message>
      <source>Distance that the survey was moved to fit the imagery (m)</source>
      <translation>Distance dont le relevé a été déplacé pour s’ajuster à l’imagerie (m)</translation>
    </message>
    <message>
      <source>Overall accuracy by spatial cross-validation, for field data</source>
      <translation>Précision globale par validation croisée spatiale, pour les données de terrain</translation>
    </message>
    <message>
      <source>Habitat map</source>
      <translation>Carte des habitats</translation>
    </message>
    <message>
      <source>Confidence</source>
      <translation>Confiance</translation>
    </message>
    <message>
      <source>Patches</source>
      <translation>Taches</translation>
    </message>
    <message>
      <source>Model</source>
      <translation>Modèle</translation>
    </message>
    <message>
      <source>Weights for further training</source>
      <translation>Poids pour poursuivre l’entraînement</translation>
    </message>
    <message>
      <source>Area of applicability</source>
      <translation>Domaine d’applicabilité</translation>
    </message>
    <message>
      <source>Training points</source>
      <translation>Points d’entraînement</translation>
    </message>
    <message>
      <source>Cover fractions</source>
      <translation>Fractions de recouvrement</translation>
    </message>
    <message>
      <source>The imagery. Alpha, masks, nodata and a black or white collar are left unmapped.</source>
      <translation>L’imagerie. L’alpha, les masques, les pixels sans donnée et une bordure noire ou blanche ne sont pas cartographiés.</translation>
    </message>
    <message>
      <source>Area of interest</source>
      <translation>Zone d’intérêt</translation>
    </message>
    <message>
      <source>Only ground inside these polygons is mapped.</source>
      <translation>Seul le terrain situé dans ces polygones est cartographié.</translation>
    </message>
    <message>
      <source>Surveys</source>
      <translation>Relevés</translation>
    </message>
    <message>
      <source>One row per frame, with a position and a score from 0 to 1 for each class: a CSV file, a point layer, or the polygons that footprints gives.</source>
      <translation>Une ligne par image, avec une position et un score de 0 à 1 pour chaque classe : un fichier CSV, une couche de points, ou les polygones produits par footprints.</translation>
    </message>
    <message>
      <source>Classifier, if the survey has no scores</source>
      <translation>Classifieur, si le relevé n’a pas de scores</translation>
    </message>
    <message>
      <source>A file from trainclassifier; or a Hugging Face or DinoVdeau classifier, as a folder or as a name, which is downloaded.</source>
      <translation>Un fichier de trainclassifier ; ou un classifieur Hugging Face ou DinoVdeau, sous forme de dossier ou de nom, qui est alors téléchargé.</translation>
    </message>
    <message>
      <source>Photos to classify</source>
      <translation>Photos à classer</translation>
    </message>
    <message>
      <source>Geotagged photos, in place of a survey; or a survey's, if they are not where it says.</source>
      <translation>Des photos géolocalisées, à la place d’un relevé ; ou celles d’un relevé, si elles ne sont pas à l’endroit qu’il indique.</translation>
    </message>
    <message>
      <source>Field of view along track (degrees)</source>
      <translation>Champ de vision dans l’axe de la route (degrés)</translation>
    </message>
    <message>
      <source>The camera's full angle along the direction of travel. Needed unless the survey records it, or holds footprints.</source>
      <translation>L’angle total de la caméra dans le sens du déplacement. Requis, sauf si le relevé l’indique ou contient des emprises.</translation>
    </message>
    <message>
      <source>Field of view across track (degrees)</source>
      <translation>Champ de vision en travers de la route (degrés)</translation>
    </message>
    <message>
      <source>The camera's full angle across the direction of travel. Needed unless the survey records it, or holds footprints.</source>
      <translation>L’angle total de la caméra perpendiculairement au déplacement. Requis, sauf si le relevé l’indique ou contient des emprises.</translation>
    </message>
    <message>
      <source>Classes</source>
      <translation>Classes</translation>
    </message>
    <message>
      <source>Choose, rename and merge score columns, such as Sand, Coral = Acropore_branched + Acropore_tabular. Chosen for you if empty.</source>
      <translation>Choisissez, renommez et fusionnez des colonnes de scores, par exemple Sable = Sand, Corail = Acropore_branched + Acropore_tabular. Choix automatique si vide.</translation>
    </message>
    <message>
      <source>Quality</source>
      <translation>Qualité</translation>
    </message>
    <message>
      <source>best takes about four times as long: three students of the default recipe teach a fourth.</source>
      <translation>best prend environ quatre fois plus de temps : trois élèves de la recette par défaut en instruisent un quatrième.</translation>
    </message>
    <message>
      <source>Extra bands</source>
      <translation>Bandes supplémentaires</translation>
    </message>
    <message>
      <source>Rasters on any grid, such as near infrared or a surface model. A model needs the same kinds, in the same order, wherever it maps.</source>
      <translation>Des rasters sur une grille quelconque, comme le proche infrarouge ou un modèle de surface. Un modèle exige les mêmes types, dans le même ordre, partout où il cartographie.</translation>
    </message>
    <message>
      <source>Model to start from</source>
      <translation>Modèle de départ</translation>
    </message>
    <message>
      <source>An earlier model, with its .safetensors file beside it. Training is then shorter.</source>
      <translation>Un modèle antérieur, accompagné de son fichier .safetensors. L’entraînement est alors plus court.</translation>
    </message>
    <message>
      <source>Longitude or easting column</source>
      <translation>Colonne de longitude ou d’abscisse</translation>
    </message>
    <message>
      <source>For tables without geometry. Found by name if empty.</source>
      <translation>Pour les tables sans géométrie. Trouvée par son nom si vide.</translation>
    </message>
    <message>
      <source>Latitude or northing column</source>
      <translation>Colonne de latitude ou d’ordonnée</translation>
    </message>
    <message>
      <source>CRS of the table's coordinates</source>
      <translation>SCR des coordonnées de la table</translation>
    </message>
    <message>
      <source>For a table of eastings and northings, or a layer with no CRS. Otherwise WGS 84.</source>
      <translation>Pour une table de coordonnées projetées, ou une couche sans SCR. Sinon WGS 84.</translation>
    </message>
    <message>
      <source>Range column</source>
      <translation>Colonne de distance au fond</translation>
    </message>
    <message>
      <source>Metres from camera to seabed. An altitude column counts only where negative. Found by name if empty.</source>
      <translation>Mètres entre la caméra et le fond. Une colonne d’altitude ne compte que là où elle est négative. Trouvée par son nom si vide.</translation>
    </message>
    <message>
      <source>Fixed range (m)</source>
      <translation>Distance fixe au fond (m)</translation>
    </message>
    <message>
      <source>One distance from camera to seabed for every frame, in place of a column.</source>
      <translation>Une seule distance entre la caméra et le fond pour toutes les images, à la place d’une colonne.</translation>
    </message>
    <message>
      <source>Roll column</source>
      <translation>Colonne de roulis</translation>
    </message>
    <message>
      <source>Degrees, starboard down positive. Found by name if empty.</source>
      <translation>En degrés, positif quand tribord descend. Trouvée par son nom si vide.</translation>
    </message>
    <message>
      <source>Pitch column</source>
      <translation>Colonne de tangage</translation>
    </message>
    <message>
      <source>Degrees, bow up positive. Found by name if empty.</source>
      <translation>En degrés, positif quand la proue monte. Trouvée par son nom si vide.</translation>
    </message>
    <message>
      <source>Heading column</source>
      <translation>Colonne de cap</translation>
    </message>
    <message>
      <source>Degrees clockwise from north. Found by name if empty.</source>
      <translation>En degrés depuis le nord, sens horaire. Trouvée par son nom si vide.</translation>
    </message>
    <message>
      <source>Heading is measured from</source>
      <translation>Référence du cap</translation>
    </message>
    <message>
      <source>true or grid north; or track, to take the direction of travel in place of a column.</source>
      <translation>true pour le nord géographique, grid pour celui de la grille ; ou track, pour prendre le sens du déplacement à la place d’une colonne.</translation>
    </message>
    <message>
      <source>Correct for a flat port</source>
      <translation>Corriger l’effet d’un hublot plan</translation>
    </message>
    <message>
      <source>Narrows a field of view that is quoted in air to what the camera sees under water.</source>
      <translation>Réduit un champ de vision donné dans l’air à ce que la caméra voit sous l’eau.</translation>
    </message>
    <message>
      <source>Lever arm: forward, right, down (m)</source>
      <translation>Bras de levier : avant, droite, bas (m)</translation>
    </message>
    <message>
      <source>From the GNSS antenna to the camera, such as 0.15, 0, 0.45.</source>
      <translation>De l’antenne GNSS à la caméra, par exemple 0.15, 0, 0.45.</translation>
    </message>
    <message>
      <source>Widest gap to fill (m)</source>
      <translation>Plus grand vide à combler (m)</translation>
    </message>
    <message>
      <source>Wider gaps between frames stay empty. If empty, three times the transect spacing.</source>
      <translation>Les vides plus larges entre les images restent sans valeur. Si vide, trois fois l’écart entre transects.</translation>
    </message>
    <message>
      <source>Keep unusable frames and poor fixes</source>
      <translation>Garder les images inutilisables et les positions imprécises</translation>
    </message>
    <message>
      <source>Needed for a survey made without RTK or PPK positions.</source>
      <translation>Nécessaire pour un relevé fait sans positions RTK ni PPK.</translation>
    </message>
    <message>
      <source>Largest position error (m)</source>
      <translation>Erreur de position maximale (m)</translation>
    </message>
    <message>
      <source>Frames whose recorded standard deviation is larger count as poor fixes.</source>
      <translation>Les images dont l’écart type enregistré est supérieur comptent comme mal positionnées.</translation>
    </message>
    <message>
      <source>Keep undetected and non-habitat classes</source>
      <translation>Garder les classes non détectées et hors habitat</translation>
    </message>
    <message>
      <source>Classes listed in CLASSES are always kept.</source>
      <translation>Les classes citées dans CLASSES sont toujours gardées.</translation>
    </message>
    <message>
      <source>Bands</source>
      <translation>Bandes</translation>
    </message>
    <message>
      <source>Band numbers in order, such as 1, 2, 3. If empty, all but alpha.</source>
      <translation>Les numéros de bandes dans l’ordre, par exemple 1, 2, 3. Si vide, toutes sauf l’alpha.</translation>
    </message>
    <message>
      <source>Random seed</source>
      <translation>Graine aléatoire</translation>
    </message>
    <message>
      <source>The same seed and inputs give the same model on one CPU.</source>
      <translation>La même graine et les mêmes entrées donnent le même modèle sur un même processeur.</translation>
    </message>
    <message>
      <source>Ground resolution of the model (m)</source>
      <translation>Résolution au sol du modèle (m)</translation>
    </message>
    <message>
      <source>If empty, the coarsest orthomosaic's, or coarser where footprints span many pixels or where field data cross-validates better.</source>
      <translation>Si vide, celle de l’orthomosaïque la plus grossière, ou moins fine si les emprises couvrent beaucoup de pixels ou si la validation croisée des données de terrain y gagne.</translation>
    </message>
    <message>
      <source>Papers' recipes: pretrained weights</source>
      <translation>Recettes des articles : poids pré-entraînés</translation>
    </message>
    <message>
      <source>A Hugging Face name, which is downloaded, or a folder. segformer has none unless you name some, such as nvidia/mit-b0. mask2former downloads Swin-tiny.</source>
      <translation>Un nom Hugging Face, qui est téléchargé, ou un dossier. segformer n’en a pas, sauf si vous en indiquez, comme nvidia/mit-b0. mask2former télécharge Swin-tiny.</translation>
    </message>
    <message>
      <source>Papers' recipes: most epochs</source>
      <translation>Recettes des articles : nombre maximal d’époques</translation>
    </message>
    <message>
      <source>If empty, the paper's.</source>
      <translation>Si vide, la valeur de l’article.</translation>
    </message>
    <message>
      <source>Papers' recipes: learning rate</source>
      <translation>Recettes des articles : taux d’apprentissage</translation>
    </message>
    <message>
      <source>Papers' recipes: tiles in a batch</source>
      <translation>Recettes des articles : tuiles par lot</translation>
    </message>
    <message>
      <source>Papers' recipes: side of a tile (pixels)</source>
      <translation>Recettes des articles : côté d’une tuile (pixels)</translation>
    </message>
    <message>
      <source>A multiple of 64. If empty, the paper's.</source>
      <translation>Un multiple de 64. Si vide, la valeur de l’article.</translation>
    </message>
    <message>
      <source>Papers' recipes: sites to validate on</source>
      <translation>Recettes des articles : sites de validation</translation>
    </message>
    <message>
      <source>Names of images. If empty, one in eight of three or more, and otherwise blocks.</source>
      <translation>Des noms d’images. Si vide, une sur huit à partir de trois images, et sinon des blocs.</translation>
    </message>
    <message>
      <source>Papers' recipes: negative tiles for each positive</source>
      <translation>Recettes des articles : tuiles négatives par tuile positive</translation>
    </message>
    <message>
      <source>A number for each stage. The U-Nets have 5, 1; the others take every tile.</source>
      <translation>Un nombre par phase. Les U-Net ont 5, 1 ; les autres prennent toutes les tuiles.</translation>
    </message>
    <message>
      <source>U-Nets: scale all tiles alike</source>
      <translation>U-Net : même mise à l’échelle pour toutes les tuiles</translation>
    </message>
    <message>
      <source>In place of min-max scaling of each tile. Mapping is then several times faster.</source>
      <translation>À la place d’une normalisation min-max de chaque tuile. La cartographie est alors plusieurs fois plus rapide.</translation>
    </message>
    <message>
      <source>SegFormer: weights of classes in Dice</source>
      <translation>SegFormer : poids des classes dans la perte de Dice</translation>
    </message>
    <message>
      <source>Such as Sea cucumber = 7. Others have 1.</source>
      <translation>Par exemple Holothurie = 7. Les autres valent 1.</translation>
    </message>
    <message>
      <source>Recipe</source>
      <translation>Recette</translation>
    </message>
    <message>
      <source>The default is the quickest by far. The others follow their papers, and take hours without a GPU. An earlier model keeps its own.</source>
      <translation>La recette par défaut est de loin la plus rapide. Les autres suivent leurs articles et prennent des heures sans GPU. Un modèle antérieur garde la sienne.</translation>
    </message>
    <message>
      <source>Training steps</source>
      <translation>Itérations d’entraînement</translation>
    </message>
    <message>
      <source>For each student. If empty, it follows the labelled area, or a paper's epochs.</source>
      <translation>Pour chaque élève. Si vide, dépend de la surface étiquetée, ou des époques de l’article.</translation>
    </message>
    <message>
      <source>Precision</source>
      <translation>Précision numérique</translation>
    </message>
    <message>
      <source>auto takes the fastest whose map agrees with float32 on a sample of this raster. float32 never reduces precision.</source>
      <translation>auto prend la plus rapide dont la carte concorde avec float32 sur un échantillon de ce raster. float32 ne réduit jamais la précision.</translation>
    </message>
    <message>
      <source>Classes to refine</source>
      <translation>Classes à affiner</translation>
    </message>
    <message>
      <source>Names or ids, such as Sand, Rubble. If empty, all.</source>
      <translation>Des noms ou des identifiants, par exemple Sable, Débris. Si vide, toutes.</translation>
    </message>
    <message>
      <source>Side of a tile to refine (pixels)</source>
      <translation>Côté d’une tuile à affiner (pixels)</translation>
    </message>
    <message>
      <source>Smaller tiles give finer borders, and take longer.</source>
      <translation>Des tuiles plus petites donnent des limites plus fines, et prennent plus de temps.</translation>
    </message>
    <message>
      <source>Refinements of each object</source>
      <translation>Affinages de chaque objet</translation>
    </message>
    <message>
      <source>Fewer are made once its outline has settled.</source>
      <translation>Il y en a moins dès que son contour est stable.</translation>
    </message>
    <message>
      <source>Elastic box margin (0 to 1)</source>
      <translation>Marge élastique de la boîte (0 à 1)</translation>
    </message>
    <message>
      <source>An object's box grows where over this share of the ground beside it is alike. With 0 it never grows.</source>
      <translation>La boîte d’un objet s’agrandit là où plus de cette part du terrain voisin lui ressemble. Avec 0, elle ne s’agrandit jamais.</translation>
    </message>
    <message>
      <source>Least overlap with the rough object (0 to 1)</source>
      <translation>Recouvrement minimal avec l’objet grossier (0 à 1)</translation>
    </message>
    <message>
      <source>An outline with a lower IoU is taken for another object, and dropped.</source>
      <translation>Un contour dont l’IoU est plus faible est pris pour un autre objet, et écarté.</translation>
    </message>
    <message>
      <source>Smallest patch or hole (m²)</source>
      <translation>Plus petite tache ou plus petit trou (m²)</translation>
    </message>
    <message>
      <source>Smaller patches join their largest neighbour, and smaller holes are filled. A workflow changes its raster too.</source>
      <translation>Les taches plus petites rejoignent leur plus grande voisine, et les trous plus petits sont comblés. Une chaîne de traitement modifie aussi son raster.</translation>
    </message>
    <message>
      <source>Simplification tolerance (m)</source>
      <translation>Tolérance de simplification (m)</translation>
    </message>
    <message>
      <source>Shared borders are simplified together, so no gaps open. 0 keeps pixel edges.</source>
      <translation>Les limites communes sont simplifiées ensemble, sans ouvrir de vide. 0 garde les bords des pixels.</translation>
    </message>
    <message>
      <source>The survey's values are</source>
      <translation>Nature des valeurs du relevé</translation>
    </message>
    <message>
      <source>presence for a classifier's scores; cover for percent cover, fractions or point counts. auto tells them apart by their values and names.</source>
      <translation>presence pour les scores d’un classifieur ; cover pour des pourcentages de recouvrement, des fractions ou des comptages de points. auto les distingue d’après leurs valeurs et leurs noms.</translation>
    </message>
    <message>
      <source>Quadrat side (m)</source>
      <translation>Côté du quadrat (m)</translation>
    </message>
    <message>
      <source>For cover at a point. A polygon or a camera footprint has its own size.</source>
      <translation>Pour un recouvrement en un point. Un polygone ou une emprise de caméra a sa propre taille.</translation>
    </message>
    <message>
      <source>Chain of labels</source>
      <translation>Chaîne d’étiquettes</translation>
    </message>
    <message>
      <source>auto learns from the footprints, or with RECIPE=segformer runs refined-distilled. The others learn from coarse labels: as they are, refined by SAM, through a first model's map, or through that map refined by SAM.</source>
      <translation>auto apprend d’après les emprises ou, avec RECIPE=segformer, lance refined-distilled. Les autres apprennent d’après les étiquettes grossières : telles quelles, affinées par SAM, via la carte d’un premier modèle, ou via cette carte affinée par SAM.</translation>
    </message>
    <message>
      <source>Created if missing.</source>
      <translation>Créé s’il n’existe pas.</translation>
    </message>
    <message>
      <source>Map habitats from labels</source>
      <translation>Cartographier les habitats d’après des étiquettes</translation>
    </message>
    <message>
      <source>Turn GPS points, transects or a few polygons, on one site or several, into a habitat map.</source>
      <translation>Transforme des points GPS, des transects ou quelques polygones, sur un ou plusieurs sites, en carte des habitats.</translation>
    </message>
    <message>
      <source>With points or lines, the map takes seconds, and the report gives its accuracy by spatial cross-validation.</source>
      <translation>Avec des points ou des lignes, la carte prend quelques secondes, et le rapport donne sa précision par validation croisée spatiale.</translation>
    </message>
    <message>
      <source>For one rare class, outline it and draw zones in which you have outlined all of it. For many classes, outline a few examples of each. To add a class to an earlier model, outline only that class and give the model as START_MODEL.</source>
      <translation>Pour une classe rare, détourez-la et tracez des zones où vous l’avez entièrement détourée. Pour plusieurs classes, détourez quelques exemples de chacune. Pour ajouter une classe à un modèle antérieur, ne détourez que celle-ci et donnez le modèle dans START_MODEL.</translation>
    </message>
    <message>
      <source>Mean IoU with the training labels of held-out ground; not an accuracy</source>
      <translation>IoU moyenne avec les étiquettes d’entraînement sur le terrain mis de côté ; ce n’est pas une exactitude</translation>
    </message>
    <message>
      <source>The imagery. Alpha, masks, nodata and a black or white collar are left unmapped. With a folder of photos, each output raster is a folder too.</source>
      <translation>L’imagerie. L’alpha, les masques, les pixels sans donnée et une bordure noire ou blanche ne sont pas cartographiés. Avec un dossier de photos, chaque raster de sortie est aussi un dossier.</translation>
    </message>
    <message>
      <source>Labels</source>
      <translation>Étiquettes</translation>
    </message>
    <message>
      <source>Points, tables of positions, lines, polygons or class rasters, in any mix. Later polygons and rasters lie over earlier ones. Give one layer per orthomosaic, in the same order, if they have no CRS. For photos, a folder of class rasters that are named after them.</source>
      <translation>Des points, des tables de positions, des lignes, des polygones ou des rasters de classes, mélangés librement. Les derniers polygones et rasters recouvrent les premiers. Si les orthomosaïques n’ont pas de SCR, donnez une couche pour chacune, dans le même ordre. Pour des photos, un dossier de rasters de classes portant leurs noms.</translation>
    </message>
    <message>
      <source>Zones where labelling is complete</source>
      <translation>Zones entièrement étiquetées</translation>
    </message>
    <message>
      <source>Unlabelled ground inside them is learnt as the class Background. Elsewhere it is ignored.</source>
      <translation>Le terrain non étiqueté y est appris comme la classe Background. Ailleurs, il est ignoré.</translation>
    </message>
    <message>
      <source>Other sites</source>
      <translation>Autres sites</translation>
    </message>
    <message>
      <source>More imagery to learn from, where it has labels. Each is mapped too, into a subfolder.</source>
      <translation>D’autres images servant à l’apprentissage, là où elles ont des étiquettes. Chacune est aussi cartographiée, dans un sous-dossier.</translation>
    </message>
    <message>
      <source>Class field</source>
      <translation>Champ de classe</translation>
    </message>
    <message>
      <source>For vector layers. If empty, a field called class_name, class, habitat or label.</source>
      <translation>Pour les couches vecteur. Si vide, un champ nommé class_name, class, habitat ou label.</translation>
    </message>
    <message>
      <source>Position error (m)</source>
      <translation>Erreur de position (m)</translation>
    </message>
    <message>
      <source>For points and lines: the class lies somewhere within this radius.</source>
      <translation>Pour les points et les lignes : la classe se trouve quelque part dans ce rayon.</translation>
    </message>
    <message>
      <source>Weight field</source>
      <translation>Champ de poids</translation>
    </message>
    <message>
      <source>How much each feature counts; 1 if empty. A negative weight means: not this class.</source>
      <translation>L’importance de chaque entité ; 1 si vide. Un poids négatif signifie : pas cette classe.</translation>
    </message>
    <message>
      <source>The labels are rough</source>
      <translation>Les étiquettes sont grossières</translation>
    </message>
    <message>
      <source>For coarse labels or a model's own map. The default recipe then learns by Dice alone.</source>
      <translation>Pour des étiquettes grossières ou la carte d’un modèle. La recette par défaut n’apprend alors que par la perte de Dice.</translation>
    </message>
    <message>
      <source>Map habitats from quadrats</source>
      <translation>Cartographier les habitats à partir de quadrats</translation>
    </message>
    <message>
      <source>Turn an orthomosaic and percent-cover quadrats into a habitat map and cover fractions.</source>
      <translation>Transforme une orthomosaïque et des quadrats de recouvrement en carte des habitats et en fractions de recouvrement.</translation>
    </message>
    <message>
      <source>Give a wide or long table of percentages, fractions or point counts, or an export of CoralNet, CPCe, Squidle+ or BIIGLE. Mapped cover is fitted to the observed cover, and the report gives its accuracy by spatial cross-validation.</source>
      <translation>Donnez une table large ou longue de pourcentages, de fractions ou de comptages de points, ou un export de CoralNet, CPCe, Squidle+ ou BIIGLE. Le recouvrement cartographié est ajusté au recouvrement observé, et le rapport donne sa précision par validation croisée spatiale.</translation>
    </message>
    <message>
      <source>Quadrats</source>
      <translation>Quadrats</translation>
    </message>
    <message>
      <source>Tables or layers of cover, exports of annotation tools, or a folder of CPCe files.</source>
      <translation>Des tables ou des couches de recouvrement, des exports d’outils d’annotation, ou un dossier de fichiers CPCe.</translation>
    </message>
    <message>
      <source>Positions of the photos</source>
      <translation>Positions des photos</translation>
    </message>
    <message>
      <source>For quadrats that have only a photo name: a table of names and positions, CoralNet's metadata, or the output of importphotos.</source>
      <translation>Pour des quadrats qui n’ont qu’un nom de photo : une table de noms et de positions, les métadonnées de CoralNet, ou la sortie d’importphotos.</translation>
    </message>
    <message>
      <source>Choose, rename and merge labels, such as Sand, Coral = Acropora + Porites. Their cover is summed, and the rest becomes Other. All labels if empty.</source>
      <translation>Choisissez, renommez et fusionnez des étiquettes, par exemple Sable, Corail = Acropora + Porites. Leurs recouvrements sont additionnés, et le reste devient Other. Toutes les étiquettes si vide.</translation>
    </message>
    <message>
      <source>Each quadrat lies somewhere within this radius.</source>
      <translation>Chaque quadrat se trouve quelque part dans ce rayon.</translation>
    </message>
    <message>
      <source>Label column</source>
      <translation>Colonne des étiquettes</translation>
    </message>
    <message>
      <source>For a table with a row per label or annotated point. Found by name if empty.</source>
      <translation>Pour une table avec une ligne par étiquette ou par point annoté. Trouvée d’après son nom si vide.</translation>
    </message>
    <message>
      <source>Map habitats from example photos</source>
      <translation>Cartographier les habitats d’après des photos d’exemple</translation>
    </message>
    <message>
      <source>Turn example photos of each habitat into a map of an orthomosaic, or of drone photos.</source>
      <translation>Transforme des photos d’exemple de chaque habitat en carte d’une orthomosaïque ou de photos de drone.</translation>
    </message>
    <message>
      <source>A classifier learns from the examples and labels the imagery. A network then learns from those labels, and maps it. A few real labels, if you have them, correct that network at the end.</source>
      <translation>Un classifieur apprend sur les exemples et étiquette l’imagerie. Un réseau apprend ensuite sur ces étiquettes, et la cartographie. Quelques vraies étiquettes, si vous en avez, corrigent ce réseau à la fin.</translation>
    </message>
    <message>
      <source>Pseudo-labels</source>
      <translation>Pseudo-étiquettes</translation>
    </message>
    <message>
      <source>Classifier</source>
      <translation>Classifieur</translation>
    </message>
    <message>
      <source>Examples</source>
      <translation>Exemples</translation>
    </message>
    <message>
      <source>A folder with a subfolder of photos per class. Or a table with a column of file names, and a class column or a column from 0 to 1 per class. Or a folder of such tables.</source>
      <translation>Un dossier avec un sous-dossier de photos par classe. Ou une table avec une colonne de noms de fichiers, et une colonne de classe ou une colonne de 0 à 1 par classe. Ou un dossier de telles tables.</translation>
    </message>
    <message>
      <source>Real labels</source>
      <translation>Vraies étiquettes</translation>
    </message>
    <message>
      <source>A few class rasters or polygons, of the examples' classes.</source>
      <translation>Quelques rasters de classes ou polygones, avec les classes des exemples.</translation>
    </message>
    <message>
      <source>Window (px)</source>
      <translation>Fenêtre (px)</translation>
    </message>
    <message>
      <source>As much ground as an example photo shows. If empty, 256, or the examples' own size if they were smaller or were tiles.</source>
      <translation>Autant de terrain qu’en montre une photo d’exemple. Si vide, 256, ou la taille des exemples s’ils étaient plus petits ou étaient des tuiles.</translation>
    </message>
    <message>
      <source>Folder of the table's photos</source>
      <translation>Dossier des photos de la table</translation>
    </message>
    <message>
      <source>If empty, the table's own, with subfolders.</source>
      <translation>Si vide, celui de la table, avec ses sous-dossiers.</translation>
    </message>
    <message>
      <source>auto takes bfloat16 where that is faster and agrees with float32. float32 never reduces precision.</source>
      <translation>auto prend bfloat16 s’il est plus rapide et concorde avec float32. float32 ne réduit jamais la précision.</translation>
    </message>
    <message>
      <source>Choose, rename and merge score columns, such as Sand, Coral = A + B.</source>
      <translation>Choisissez, renommez et fusionnez des colonnes de scores, par exemple Sable, Corail = A + B.</translation>
    </message>
    <message>
      <source>Keep together by</source>
      <translation>Garder ensemble par</translation>
    </message>
    <message>
      <source>Such as the site: rows with one value are never on both sides of a split.</source>
      <translation>Par exemple le site : les lignes d’une même valeur ne sont jamais des deux côtés d’un partage.</translation>
    </message>
    <message>
      <source>Split within each</source>
      <translation>Partager au sein de chaque</translation>
    </message>
    <message>
      <source>Such as the year: every side of a split gets its share of each value.</source>
      <translation>Par exemple l’année : chaque côté d’un partage reçoit sa part de chaque valeur.</translation>
    </message>
    <message>
      <source>Backbone</source>
      <translation>Réseau de base</translation>
    </message>
    <message>
      <source>A DINOv2: a Hugging Face name, which is downloaded, or a folder in that layout.</source>
      <translation>Un DINOv2 : un nom Hugging Face, qui est téléchargé, ou un dossier de même structure.</translation>
    </message>
    <message>
      <source>Head</source>
      <translation>Tête</translation>
    </message>
    <message>
      <source>dinovdeau adds two hidden layers, which can pay with thousands of photos.</source>
      <translation>dinovdeau ajoute deux couches cachées, ce qui peut être utile avec des milliers de photos.</translation>
    </message>
    <message>
      <source>Fine-tune the backbone</source>
      <translation>Ajuster le réseau de base</translation>
    </message>
    <message>
      <source>Slow without a GPU.</source>
      <translation>Lent sans GPU.</translation>
    </message>
    <message>
      <source>Epochs of fine-tuning</source>
      <translation>Époques d’ajustement</translation>
    </message>
    <message>
      <source>The best one is kept.</source>
      <translation>La meilleure est conservée.</translation>
    </message>
    <message>
      <source>Input size (px)</source>
      <translation>Taille d’entrée (px)</translation>
    </message>
    <message>
      <source>Rounded to a multiple of 14. If empty, the photos' own size, up to 252.</source>
      <translation>Arrondie à un multiple de 14. Si vide, la taille des photos, jusqu’à 252.</translation>
    </message>
    <message>
      <source>Augmentation</source>
      <translation>Augmentation</translation>
    </message>
    <message>
      <source>Each level adds to the one before.</source>
      <translation>Chaque niveau s’ajoute au précédent.</translation>
    </message>
    <message>
      <source>Augmented copies of each photo</source>
      <translation>Copies augmentées de chaque photo</translation>
    </message>
    <message>
      <source>For the frozen backbone. If empty, four, and fewer the more photos there are.</source>
      <translation>Pour le réseau de base figé. Si vide, quatre, et d’autant moins qu’il y a de photos.</translation>
    </message>
    <message>
      <source>Balance the classes</source>
      <translation>Équilibrer les classes</translation>
    </message>
    <message>
      <source>Photos of rare classes count more.</source>
      <translation>Les photos des classes rares comptent davantage.</translation>
    </message>
    <message>
      <source>Cross-validation folds</source>
      <translation>Plis de validation croisée</translation>
    </message>
    <message>
      <source>1 validates once, on a fifth. If empty, 5, or 1 when fine-tuning.</source>
      <translation>1 valide une fois, sur un cinquième. Si vide, 5, ou 1 en cas d’ajustement.</translation>
    </message>
    <message>
      <source>Share held out for testing (0 to 1)</source>
      <translation>Part réservée au test (0 à 1)</translation>
    </message>
    <message>
      <source>Unless the examples already have a test split.</source>
      <translation>Sauf si les exemples ont déjà une partie de test.</translation>
    </message>
    <message>
      <source>Method</source>
      <translation>Méthode</translation>
    </message>
    <message>
      <source>windows is a majority vote of sliding windows. shared classifies the patches of a few windows, which is far quicker. auto takes shared wherever the classifier allows it.</source>
      <translation>windows est un vote majoritaire de fenêtres glissantes. shared classe les carreaux de quelques fenêtres, ce qui est bien plus rapide. auto prend shared dès que le classifieur le permet.</translation>
    </message>
    <message>
      <source>Overlap (0 to 1)</source>
      <translation>Chevauchement (0 à 1)</translation>
    </message>
    <message>
      <source>Of voting windows.</source>
      <translation>Des fenêtres qui votent.</translation>
    </message>
    <message>
      <source>A window votes on</source>
      <translation>Une fenêtre vote pour</translation>
    </message>
    <message>
      <source>Its whole area, or a centre of half its width.</source>
      <translation>Toute sa surface, ou un centre de la moitié de sa largeur.</translation>
    </message>
    <message>
      <source>Least confidence (0 to 1)</source>
      <translation>Confiance minimale (0 à 1)</translation>
    </message>
    <message>
      <source>More doubtful pixels are left unlabelled.</source>
      <translation>Les pixels plus douteux restent sans étiquette.</translation>
    </message>
    <message>
      <source>Retrain after review</source>
      <translation>Réentraîner après révision</translation>
    </message>
    <message>
      <source>Improve a map with annotations and review decisions, and show what changed.</source>
      <translation>Améliore une carte avec des annotations et des décisions de révision, et montre ce qui a changé.</translation>
    </message>
    <message>
      <source>This runs mergelabels, train and segment, as the dock's Retrain button does. The map's own confident ground serves as labels wherever there are no others.</source>
      <translation>Lance mergelabels, train et segment, comme le bouton Réentraîner du panneau. Les parties sûres de la carte servent d’étiquettes là où il n’y en a pas d’autres.</translation>
    </message>
    <message>
      <source>Share of the map that changed class</source>
      <translation>Part de la carte qui a changé de classe</translation>
    </message>
    <message>
      <source>Changed ground</source>
      <translation>Terrain modifié</translation>
    </message>
    <message>
      <source>Areas before and after</source>
      <translation>Surfaces avant et après</translation>
    </message>
    <message>
      <source>Merged labels</source>
      <translation>Étiquettes fusionnées</translation>
    </message>
    <message>
      <source>The map that was reviewed.</source>
      <translation>La carte qui a été révisée.</translation>
    </message>
    <message>
      <source>Existing labels</source>
      <translation>Étiquettes existantes</translation>
    </message>
    <message>
      <source>Class rasters or polygon layers; later ones lie over earlier ones.</source>
      <translation>Des rasters de classes ou des couches de polygones ; les derniers recouvrent les premiers.</translation>
    </message>
    <message>
      <source>Annotations</source>
      <translation>Annotations</translation>
    </message>
    <message>
      <source>Outlines with a class: the dock's, or any polygon layer.</source>
      <translation>Des contours avec une classe : ceux du panneau, ou toute couche de polygones.</translation>
    </message>
    <message>
      <source>Review decisions</source>
      <translation>Décisions de révision</translation>
    </message>
    <message>
      <source>The dock's decisions layer.</source>
      <translation>La couche des décisions du panneau.</translation>
    </message>
    <message>
      <source>The map's, or its probabilities.</source>
      <translation>Celle de la carte, ou ses probabilités.</translation>
    </message>
    <message>
      <source>Photos</source>
      <translation>Photos</translation>
    </message>
    <message>
      <source>Import photos as a survey</source>
      <translation>Importer des photos comme relevé</translation>
    </message>
    <message>
      <source>Turn a folder of photos or videos, or a Seatizen session, into a survey layer.</source>
      <translation>Transforme un dossier de photos ou de vidéos, ou une session Seatizen, en couche de relevé.</translation>
    </message>
    <message>
      <source>Each photo becomes a point with its time, and with its attitude, range and field of view where those are recorded. Photos without a position get one from a GPS track. Videos are cut into frames, which go in a folder beside the layer.</source>
      <translation>Chaque photo devient un point avec son heure et, s’ils sont enregistrés, son attitude, sa distance au fond et son champ de vision. Les photos sans position en reçoivent une d’une trace GPS. Les vidéos sont découpées en images, placées dans un dossier à côté de la couche.</translation>
    </message>
    <message>
      <source>A Seatizen session keeps its class scores. Your own files are never changed.</source>
      <translation>Une session Seatizen garde ses scores de classes. Vos fichiers ne sont jamais modifiés.</translation>
    </message>
    <message>
      <source>Photos and video frames</source>
      <translation>Photos et images de vidéos</translation>
    </message>
    <message>
      <source>Those with no position</source>
      <translation>Celles sans position</translation>
    </message>
    <message>
      <source>Photos and videos, in subfolders too, or a Seatizen session.</source>
      <translation>Des photos et des vidéos, sous-dossiers compris, ou une session Seatizen.</translation>
    </message>
    <message>
      <source>GPS track</source>
      <translation>Trace GPS</translation>
    </message>
    <message>
      <source>Places photos by their time: a GPX file, an RTKLIB or Emlid solution, or a table with a time and a position, and optionally roll, pitch, heading and depth.</source>
      <translation>Place les photos d’après leur heure : un fichier GPX, une solution RTKLIB ou Emlid, ou une table avec une heure et une position, et éventuellement le roulis, le tangage, le cap et la profondeur.</translation>
    </message>
    <message>
      <source>Time zone of the camera's clock</source>
      <translation>Fuseau horaire de l’horloge de la caméra</translation>
    </message>
    <message>
      <source>Such as +4, -03:30 or Indian/Reunion, for files that record none. UTC if empty.</source>
      <translation>Par exemple +4, -03:30 ou Indian/Reunion, pour les fichiers qui n’en indiquent pas. UTC si vide.</translation>
    </message>
    <message>
      <source>Clock offset</source>
      <translation>Décalage de l’horloge</translation>
    </message>
    <message>
      <source>Added to the camera's time to give the true time: -90, -1m 30s or -0:01:30 for a clock that is 90 seconds fast.</source>
      <translation>Ajouté à l’heure de la caméra pour obtenir l’heure vraie : -90, -1m 30s ou -0:01:30 pour une horloge qui avance de 90 secondes.</translation>
    </message>
    <message>
      <source>Photo or video that shows a clock</source>
      <translation>Photo ou vidéo montrant une horloge</translation>
    </message>
    <message>
      <source>Its file name. With SYNC_TIME, it corrects the camera's clock.</source>
      <translation>Son nom de fichier. Avec SYNC_TIME, elle corrige l’horloge de la caméra.</translation>
    </message>
    <message>
      <source>Seconds into that video</source>
      <translation>Secondes depuis le début de cette vidéo</translation>
    </message>
    <message>
      <source>The moment at which the video shows SYNC_TIME. Its start if empty.</source>
      <translation>L’instant où la vidéo montre SYNC_TIME. Son début si vide.</translation>
    </message>
    <message>
      <source>Time on that clock</source>
      <translation>Heure sur cette horloge</translation>
    </message>
    <message>
      <source>Such as 2023-12-04 05:26:10.5, or 05:26:10. UTC, unless it ends in a zone or in GPS.</source>
      <translation>Par exemple 2023-12-04 05:26:10.5, ou 05:26:10. En UTC, sauf si elle se termine par un fuseau ou par GPS.</translation>
    </message>
    <message>
      <source>Time zone of the track</source>
      <translation>Fuseau horaire de la trace</translation>
    </message>
    <message>
      <source>For times that state none. GPS means GPS time, without leap seconds. UTC if empty.</source>
      <translation>Pour les heures qui n’en indiquent pas. GPS désigne le temps GPS, sans secondes intercalaires. UTC si vide.</translation>
    </message>
    <message>
      <source>CRS of the track</source>
      <translation>SCR de la trace</translation>
    </message>
    <message>
      <source>For a table of eastings and northings.</source>
      <translation>Pour une table de coordonnées projetées.</translation>
    </message>
    <message>
      <source>Longest gap in the track to bridge (s)</source>
      <translation>Plus longue interruption de la trace à combler (s)</translation>
    </message>
    <message>
      <source>If empty, five times the track's usual interval, but from 30 to 600 seconds.</source>
      <translation>Si vide, cinq fois l’intervalle habituel de la trace, mais entre 30 et 600 secondes.</translation>
    </message>
    <message>
      <source>Prefer the track's positions</source>
      <translation>Préférer les positions de la trace</translation>
    </message>
    <message>
      <source>Also moves the photos that have a position of their own.</source>
      <translation>Déplace aussi les photos qui ont leur propre position.</translation>
    </message>
    <message>
      <source>Video frames to cut per second</source>
      <translation>Images à extraire par seconde de vidéo</translation>
    </message>
    <message>
      <source>The nearest rate that divides the video's own is used. 0 leaves videos out.</source>
      <translation>La cadence la plus proche qui divise celle de la vidéo est utilisée. 0 ignore les vidéos.</translation>
    </message>
    <message>
      <source>Height of the take-off point (m)</source>
      <translation>Hauteur du point de décollage (m)</translation>
    </message>
    <message>
      <source>Above the ground or water photographed. A drone records its height above take-off.</source>
      <translation>Au-dessus du sol ou de l’eau photographiés. Un drone enregistre sa hauteur par rapport au décollage.</translation>
    </message>
    <message>
      <source>Magnetic declination (degrees)</source>
      <translation>Déclinaison magnétique (degrés)</translation>
    </message>
    <message>
      <source>East positive. Without it, photos' magnetic headings are left out.</source>
      <translation>Positive vers l’est. Sans elle, les caps magnétiques des photos sont ignorés.</translation>
    </message>
    <message>
      <source>Survey</source>
      <translation>Relevé</translation>
    </message>
    <message>
      <source>A point per photo, in WGS 84.</source>
      <translation>Un point par photo, en WGS 84.</translation>
    </message>
    <message>
      <source>Fetch iNaturalist photos</source>
      <translation>Récupérer des photos d’iNaturalist</translation>
    </message>
    <message>
      <source>Download research-grade iNaturalist photos into a folder per class.</source>
      <translation>Télécharge des photos iNaturalist de niveau recherche, dans un dossier par classe.</translation>
    </message>
    <message>
      <source>The folder is ready for trainclassifier, and credits.csv names each photo's author and licence. Run it again on the same folder to resume, or to add classes or photos. Photos that you deleted or moved are not fetched again.</source>
      <translation>Le dossier est prêt pour trainclassifier, et credits.csv indique l’auteur et la licence de chaque photo. Relancez sur le même dossier pour reprendre, ou pour ajouter des classes ou des photos. Les photos que vous avez supprimées ou déplacées ne sont pas téléchargées à nouveau.</translation>
    </message>
    <message>
      <source>iNaturalist's terms forbid training models on its data for commercial purposes, whatever a photo's licence.</source>
      <translation>Les conditions d’iNaturalist interdisent d’entraîner des modèles sur ses données à des fins commerciales, quelle que soit la licence d’une photo.</translation>
    </message>
    <message>
      <source>Photos fetched by this run</source>
      <translation>Photos récupérées cette fois</translation>
    </message>
    <message>
      <source>Downloads skipped</source>
      <translation>Téléchargements ignorés</translation>
    </message>
    <message>
      <source>Photos that the filter moved</source>
      <translation>Photos déplacées par le filtre</translation>
    </message>
    <message>
      <source>Credits</source>
      <translation>Crédits</translation>
    </message>
    <message>
      <source>Taxa</source>
      <translation>Taxons</translation>
    </message>
    <message>
      <source>Scientific names or iNaturalist ids, which you can rename and merge, such as Abies, Moss = Hypnales + Sphagnum.</source>
      <translation>Des noms scientifiques ou des identifiants iNaturalist, que vous pouvez renommer et fusionner, par exemple Abies, Mousse = Hypnales + Sphagnum.</translation>
    </message>
    <message>
      <source>Filter</source>
      <translation>Filtre</translation>
    </message>
    <message>
      <source>A classifier trained on a few photos that you sorted, into folders such as suitable, too far and too close. The photos that it rejects are moved to _unsuitable.</source>
      <translation>Un classifieur entraîné sur quelques photos que vous avez triées dans des dossiers tels que suitable, too far et too close. Les photos qu’il rejette sont déplacées dans _unsuitable.</translation>
    </message>
    <message>
      <source>Place</source>
      <translation>Lieu</translation>
    </message>
    <message>
      <source>A name or id. Join several with +. The whole world if empty.</source>
      <translation>Un nom ou un identifiant. Réunissez-en plusieurs avec +. Le monde entier si vide.</translation>
    </message>
    <message>
      <source>Photos per class</source>
      <translation>Photos par classe</translation>
    </message>
    <message>
      <source>At most this many, counting those of earlier runs.</source>
      <translation>Au plus ce nombre, en comptant celles des lancements précédents.</translation>
    </message>
    <message>
      <source>Classes of the filter to keep</source>
      <translation>Classes du filtre à garder</translation>
    </message>
    <message>
      <source>Separate several with commas.</source>
      <translation>Séparez-les par des virgules.</translation>
    </message>
    <message>
      <source>Project</source>
      <translation>Projet</translation>
    </message>
    <message>
      <source>The title or id of an iNaturalist project to keep to.</source>
      <translation>Le titre ou l’identifiant d’un projet iNaturalist auquel se limiter.</translation>
    </message>
    <message>
      <source>Licences</source>
      <translation>Licences</translation>
    </message>
    <message>
      <source>Any of CC0, CC-BY, CC-BY-SA, CC-BY-NC, CC-BY-NC-SA, CC-BY-ND and CC-BY-NC-ND. The default ones ask for nothing but credit.</source>
      <translation>Parmi CC0, CC-BY, CC-BY-SA, CC-BY-NC, CC-BY-NC-SA, CC-BY-ND et CC-BY-NC-ND. Celles par défaut n’exigent que de citer l’auteur.</translation>
    </message>
    <message>
      <source>Photos per observation</source>
      <translation>Photos par observation</translation>
    </message>
    <message>
      <source>At most this many of one plant or animal. Fewer give a more varied class.</source>
      <translation>Au plus ce nombre pour une même plante ou un même animal. Moins il y en a, plus la classe est variée.</translation>
    </message>
    <message>
      <source>Photo size</source>
      <translation>Taille des photos</translation>
    </message>
    <message>
      <source>The longer side is at most 500, 1024 or 2048 px.</source>
      <translation>Le grand côté mesure au plus 500, 1024 ou 2048 px.</translation>
    </message>
    <message>
      <source>API address</source>
      <translation>Adresse de l’API</translation>
    </message>
    <message>
      <source>A server that speaks version 1 of iNaturalist's API.</source>
      <translation>Un serveur compatible avec la version 1 de l’API d’iNaturalist.</translation>
    </message>
    <message>
      <source>Created if missing, and added to if not.</source>
      <translation>Créé s’il n’existe pas, complété sinon.</translation>
    </message>
    <message>
      <source>Train a photo classifier</source>
      <translation>Entraîner un classifieur de photos</translation>
    </message>
    <message>
      <source>Train a classifier from example photos, or from labelled tiles.</source>
      <translation>Entraîne un classifieur sur des photos d’exemple, ou sur des tuiles étiquetées.</translation>
    </message>
    <message>
      <source>A photo may have one class, several, or a probability for each. The classifier is cross-validated, and gets a threshold for each class. Features are cached, so training again after you add or re-sort photos takes seconds.</source>
      <translation>Une photo peut avoir une classe, plusieurs, ou une probabilité pour chacune. Le classifieur passe une validation croisée, et reçoit un seuil par classe. Les descripteurs sont mis en cache : réentraîner après avoir ajouté ou retrié des photos prend quelques secondes.</translation>
    </message>
    <message>
      <source>Mean F1 of the classes, on test or else validation photos</source>
      <translation>F1 moyen des classes, sur les photos de test ou à défaut de validation</translation>
    </message>
    <message>
      <source>Mean AUC of the classes</source>
      <translation>AUC moyenne des classes</translation>
    </message>
    <message>
      <source>Root mean square error, for soft labels</source>
      <translation>Racine de l’erreur quadratique moyenne, pour les étiquettes probabilistes</translation>
    </message>
    <message>
      <source>Mean absolute error, for soft labels</source>
      <translation>Erreur absolue moyenne, pour les étiquettes probabilistes</translation>
    </message>
    <message>
      <source>KL divergence, for soft labels</source>
      <translation>Divergence KL, pour les étiquettes probabilistes</translation>
    </message>
    <message>
      <source>If the examples are tiles from labeltiles: their imagery.</source>
      <translation>Si les exemples sont des tuiles de labeltiles : leur imagerie.</translation>
    </message>
    <message>
      <source>Several classes are separated by semicolons. If empty, a field called class_name, class, habitat or label, or else the columns of scores.</source>
      <translation>Plusieurs classes sont séparées par des points-virgules. Si vide, un champ nommé class_name, class, habitat ou label, ou à défaut les colonnes de scores.</translation>
    </message>
    <message>
      <source>Its thresholds are also written beside it, as .thresholds.json.</source>
      <translation>Ses seuils sont aussi écrits à côté, en .thresholds.json.</translation>
    </message>
    <message>
      <source>The figures of each class.</source>
      <translation>Les résultats de chaque classe.</translation>
    </message>
    <message>
      <source>Classify photos</source>
      <translation>Classer des photos</translation>
    </message>
    <message>
      <source>Add a classifier's score for each class to a survey's photos.</source>
      <translation>Ajoute aux photos d’un relevé le score d’un classifieur pour chaque classe.</translation>
    </message>
    <message>
      <source>The result keeps the survey's fields and positions, so it goes straight into mapfromsurvey or labeltiles. A photo that is missing or damaged gets no scores.</source>
      <translation>Le résultat garde les champs et les positions du relevé, et s’utilise donc directement dans mapfromsurvey ou labeltiles. Une photo absente ou endommagée ne reçoit pas de scores.</translation>
    </message>
    <message>
      <source>Photos classified</source>
      <translation>Photos classées</translation>
    </message>
    <message>
      <source>Photos missing or damaged</source>
      <translation>Photos absentes ou endommagées</translation>
    </message>
    <message>
      <source>A layer from importphotos, a table with a column of file names, or a folder of photos.</source>
      <translation>Une couche d’importphotos, une table avec une colonne de noms de fichiers, ou un dossier de photos.</translation>
    </message>
    <message>
      <source>Folder of the survey's photos</source>
      <translation>Dossier des photos du relevé</translation>
    </message>
    <message>
      <source>If they are not where the survey says.</source>
      <translation>Si elles ne sont pas à l’endroit qu’indique le relevé.</translation>
    </message>
    <message>
      <source>Dask scheduler</source>
      <translation>Ordonnanceur Dask</translation>
    </message>
    <message>
      <source>Such as tcp://10.0.0.5:8786. Its workers need HabiTrace, and the inputs at the same paths. If empty, this computer does the work.</source>
      <translation>Par exemple tcp://10.0.0.5:8786. Ses nœuds ont besoin de HabiTrace, et des entrées aux mêmes chemins. Si vide, cet ordinateur fait le travail.</translation>
    </message>
    <message>
      <source>Scored survey</source>
      <translation>Relevé avec scores</translation>
    </message>
    <message>
      <source>Not a shapefile, which would cut the classes' names short.</source>
      <translation>Pas de shapefile, qui tronquerait les noms des classes.</translation>
    </message>
    <message>
      <source>Pseudo-labels from a classifier</source>
      <translation>Pseudo-étiquettes d’après un classifieur</translation>
    </message>
    <message>
      <source>Label every pixel of an orthomosaic, or of drone photos, with a photo classifier.</source>
      <translation>Étiquette chaque pixel d’une orthomosaïque, ou de photos de drone, avec un classifieur de photos.</translation>
    </message>
    <message>
      <source>The labels are coarse, but a model that is trained on them is sharper and far quicker.</source>
      <translation>Les étiquettes sont grossières, mais un modèle entraîné dessus est plus net et bien plus rapide.</translation>
    </message>
    <message>
      <source>Share of the imagery with a label</source>
      <translation>Part de l’imagerie étiquetée</translation>
    </message>
    <message>
      <source>On the imagery's grid.</source>
      <translation>Sur la grille de l’imagerie.</translation>
    </message>
    <message>
      <source>The winning class's score, or its share of the votes.</source>
      <translation>Le score de la classe gagnante, ou sa part des votes.</translation>
    </message>
    <message>
      <source>Camera footprints</source>
      <translation>Emprises de la caméra</translation>
    </message>
    <message>
      <source>Draw the patch of seabed that each survey frame shows.</source>
      <translation>Trace la portion de fond que montre chaque image du relevé.</translation>
    </message>
    <message>
      <source>Each footprint follows from the frame's position, roll, pitch, heading and range, on a level seabed. It keeps all the frame's fields. Frames with a missing value, or that look almost at the horizon, are skipped and counted.</source>
      <translation>Chaque emprise découle de la position, du roulis, du tangage, du cap et de la distance au fond, supposé plat. Elle garde tous les champs de l’image. Les images auxquelles il manque une valeur, ou qui visent presque l’horizon, sont ignorées et comptées.</translation>
    </message>
    <message>
      <source>Footprints written</source>
      <translation>Emprises écrites</translation>
    </message>
    <message>
      <source>Frames with a missing value</source>
      <translation>Images auxquelles il manque une valeur</translation>
    </message>
    <message>
      <source>Frames that look almost at the horizon</source>
      <translation>Images qui visent presque l’horizon</translation>
    </message>
    <message>
      <source>A CSV file or point layer, a row per frame.</source>
      <translation>Un fichier CSV ou une couche de points, une ligne par image.</translation>
    </message>
    <message>
      <source>Footprints</source>
      <translation>Emprises</translation>
    </message>
    <message>
      <source>In the survey's CRS if that is in metres, else in UTM.</source>
      <translation>Dans le SCR du relevé s’il est en mètres, sinon en UTM.</translation>
    </message>
    <message>
      <source>Interpolate survey scores</source>
      <translation>Interpoler les scores d’un relevé</translation>
    </message>
    <message>
      <source>Spread the frames' class scores over the surveyed ground.</source>
      <translation>Étend les scores de classes des images au terrain relevé.</translation>
    </message>
    <message>
      <source>Scores are interpolated linearly between neighbouring frames. Wide gaps stay empty. Where surveys overlap, their values are averaged.</source>
      <translation>Les scores sont interpolés linéairement entre images voisines. Les grands vides restent sans valeur. Là où des relevés se recouvrent, leurs valeurs sont moyennées.</translation>
    </message>
    <message>
      <source>Cell size (m)</source>
      <translation>Taille des cellules (m)</translation>
    </message>
    <message>
      <source>If empty, the median frame spacing.</source>
      <translation>Si vide, l’écart médian entre les images.</translation>
    </message>
    <message>
      <source>Probabilities</source>
      <translation>Probabilités</translation>
    </message>
    <message>
      <source>A named band for each class.</source>
      <translation>Une bande nommée par classe.</translation>
    </message>
    <message>
      <source>Coarse labels from a survey</source>
      <translation>Étiquettes grossières d’après un relevé</translation>
    </message>
    <message>
      <source>Label each surveyed pixel with its most likely class.</source>
      <translation>Étiquette chaque pixel relevé avec sa classe la plus probable.</translation>
    </message>
    <message>
      <source>Each class is first stretched between its 1st and 99th percentiles, pooled over all surveys, so that classes the classifier is shy about can win. Give surveys, or rasters from interpolate, or both.</source>
      <translation>Chaque classe est d’abord étirée entre ses 1er et 99e centiles, tous relevés confondus, pour que les classes que le classifieur sous-estime puissent l’emporter. Donnez des relevés, des rasters d’interpolate, ou les deux.</translation>
    </message>
    <message>
      <source>Stretching would turn an absent class's noise into a habitat. So classes that were never detected are left out, as are non-habitat columns, unusable frames and poor fixes. The log lists them.</source>
      <translation>L’étirement ferait un habitat du bruit d’une classe absente. Les classes jamais détectées sont donc écartées, tout comme les colonnes hors habitat, les images inutilisables et les positions imprécises. Le journal les énumère.</translation>
    </message>
    <message>
      <source>Interpolated scores</source>
      <translation>Scores interpolés</translation>
    </message>
    <message>
      <source>Rasters with a named band per class.</source>
      <translation>Des rasters avec une bande nommée par classe.</translation>
    </message>
    <message>
      <source>Coarse labels</source>
      <translation>Étiquettes grossières</translation>
    </message>
    <message>
      <source>On the orthomosaic's grid.</source>
      <translation>Sur la grille de l’orthomosaïque.</translation>
    </message>
    <message>
      <source>Label tiles from a survey</source>
      <translation>Étiqueter des tuiles d’après un relevé</translation>
    </message>
    <message>
      <source>Label square tiles of an orthomosaic with the chance that each class is there.</source>
      <translation>Étiquette des tuiles carrées d’une orthomosaïque avec la probabilité de présence de chaque classe.</translation>
    </message>
    <message>
      <source>Each frame speaks for the tiles under its footprint, in proportion to the share of the footprint that falls in each. Every class gets a field from 0 to 1, on which a tile classifier can be trained.</source>
      <translation>Chaque image renseigne les tuiles sous son emprise, en proportion de la part de l’emprise qui tombe dans chacune. Chaque classe reçoit un champ de 0 à 1, sur lequel on peut entraîner un classifieur de tuiles.</translation>
    </message>
    <message>
      <source>Tiles that are black, white or not covered by footprints are dropped, and the log counts them.</source>
      <translation>Les tuiles noires, blanches ou non couvertes par des emprises sont écartées, et le journal les compte.</translation>
    </message>
    <message>
      <source>Tiles written</source>
      <translation>Tuiles écrites</translation>
    </message>
    <message>
      <source>Tiles held out for testing</source>
      <translation>Tuiles réservées au test</translation>
    </message>
    <message>
      <source>Test zone</source>
      <translation>Zone de test</translation>
    </message>
    <message>
      <source>Tiles that reach into these polygons are kept for testing.</source>
      <translation>Les tuiles qui touchent ces polygones sont réservées au test.</translation>
    </message>
    <message>
      <source>Tile size (m)</source>
      <translation>Taille des tuiles (m)</translation>
    </message>
    <message>
      <source>A side, on the ground.</source>
      <translation>Un côté, au sol.</translation>
    </message>
    <message>
      <source>Boundary</source>
      <translation>Limite</translation>
    </message>
    <message>
      <source>Only tiles with their centre in these polygons are kept.</source>
      <translation>Seules les tuiles dont le centre est dans ces polygones sont gardées.</translation>
    </message>
    <message>
      <source>Thresholds</source>
      <translation>Seuils</translation>
    </message>
    <message>
      <source>The classifier's threshold.json, for any and hard. Otherwise Seatizen's threshold for that name, or 0.5.</source>
      <translation>Le threshold.json du classifieur, pour any et hard. Sinon le seuil de Seatizen pour ce nom, ou 0.5.</translation>
    </message>
    <message>
      <source>Turn it off to drop them, as mapfromsurvey does.</source>
      <translation>Décochez pour les écarter, comme le fait mapfromsurvey.</translation>
    </message>
    <message>
      <source>Rule</source>
      <translation>Règle</translation>
    </message>
    <message>
      <source>any gives 1 if a frame detects the class. hard weights detections by overlap, and soft weights the scores themselves.</source>
      <translation>any donne 1 si une image détecte la classe. hard pondère les détections par le recouvrement, et soft pondère les scores eux-mêmes.</translation>
    </message>
    <message>
      <source>A frame counts for</source>
      <translation>Une image compte pour</translation>
    </message>
    <message>
      <source>position: the one tile in which it was taken. overlap: every tile under its footprint.</source>
      <translation>position : la seule tuile où elle a été prise. overlap : toutes les tuiles sous son emprise.</translation>
    </message>
    <message>
      <source>Fewest tiles per class</source>
      <translation>Nombre minimal de tuiles par classe</translation>
    </message>
    <message>
      <source>A class whose label is above 0.5 in fewer tiles is left out.</source>
      <translation>Une classe dont l’étiquette dépasse 0.5 dans moins de tuiles est écartée.</translation>
    </message>
    <message>
      <source>Least coverage (0 to 1)</source>
      <translation>Couverture minimale (0 à 1)</translation>
    </message>
    <message>
      <source>The share of a tile that its frames must see between them.</source>
      <translation>La part d’une tuile que ses images doivent voir à elles toutes.</translation>
    </message>
    <message>
      <source>Most black (0 to 1)</source>
      <translation>Noir maximal (0 à 1)</translation>
    </message>
    <message>
      <source>The share of a tile that may be black or nodata.</source>
      <translation>La part d’une tuile qui peut être noire ou sans donnée.</translation>
    </message>
    <message>
      <source>Most white (0 to 1)</source>
      <translation>Blanc maximal (0 à 1)</translation>
    </message>
    <message>
      <source>The share of a tile that may be pure white.</source>
      <translation>La part d’une tuile qui peut être d’un blanc pur.</translation>
    </message>
    <message>
      <source>Keep tiles whose frames see into the test zone</source>
      <translation>Garder les tuiles dont les images voient la zone de test</translation>
    </message>
    <message>
      <source>Their labels tell of the test tiles, so training on them flatters the test.</source>
      <translation>Leurs étiquettes renseignent sur les tuiles de test : s’entraîner dessus flatte donc le test.</translation>
    </message>
    <message>
      <source>Labelled tiles</source>
      <translation>Tuiles étiquetées</translation>
    </message>
    <message>
      <source>In the orthomosaic's CRS. Not a shapefile, which would cut the classes' names short.</source>
      <translation>Dans le SCR de l’orthomosaïque. Pas de shapefile, qui tronquerait les noms des classes.</translation>
    </message>
    <message>
      <source>Outline objects from points or boxes</source>
      <translation>Détourer des objets d’après des points ou des boîtes</translation>
    </message>
    <message>
      <source>Outline the object at each point, or in each box, with Segment Anything.</source>
      <translation>Détoure l’objet situé à chaque point, ou dans chaque boîte, avec Segment Anything.</translation>
    </message>
    <message>
      <source>Each outline keeps its prompt's fields, and gains its area, perimeter and longest axis. The scale is chosen from the size of the objects, and none is cut off at the edge of what the model saw.</source>
      <translation>Chaque contour garde les champs de son repère, et reçoit sa surface, son périmètre et son plus grand axe. L’échelle est choisie d’après la taille des objets, et aucun n’est coupé au bord de ce que le modèle a vu.</translation>
    </message>
    <message>
      <source>Outlines written</source>
      <translation>Contours écrits</translation>
    </message>
    <message>
      <source>Prompts with no position, or no imagery under them</source>
      <translation>Repères sans position, ou sans imagerie dessous</translation>
    </message>
    <message>
      <source>Points or boxes</source>
      <translation>Points ou boîtes</translation>
    </message>
    <message>
      <source>A layer, GPX waypoints, or a CSV file of positions. A polygon counts as its box, and the vertices of a line or multipoint as clicks on one object.</source>
      <translation>Une couche, des points GPX, ou un fichier CSV de positions. Un polygone vaut pour sa boîte, et les sommets d’une ligne ou d’un multipoint pour des clics sur un même objet.</translation>
    </message>
    <message>
      <source>auto takes bfloat16 where the processor has it. float32 never reduces precision.</source>
      <translation>auto prend bfloat16 si le processeur le permet. float32 ne réduit jamais la précision.</translation>
    </message>
    <message>
      <source>Outlines</source>
      <translation>Contours</translation>
    </message>
    <message>
      <source>In the orthomosaic's CRS.</source>
      <translation>Dans le SCR de l’orthomosaïque.</translation>
    </message>
    <message>
      <source>Refine labels with SAM</source>
      <translation>Affiner des étiquettes avec SAM</translation>
    </message>
    <message>
      <source>Snap rough labels, or a map, to the borders in the imagery with Segment Anything.</source>
      <translation>Cale des étiquettes grossières, ou une carte, sur les limites visibles dans l’imagerie, avec Segment Anything.</translation>
    </message>
    <message>
      <source>Each patch prompts SAM with a point, a box and its own shape, as SAMRefiner does. This helps classes with clear edges, and can harm those that fade into each other. Unlabelled ground stays unlabelled.</source>
      <translation>Chaque tache guide SAM par un point, une boîte et sa propre forme, comme le fait SAMRefiner. Cela aide les classes aux bords nets, et peut nuire à celles qui se fondent l’une dans l’autre. Le terrain sans étiquette le reste.</translation>
    </message>
    <message>
      <source>Share of the labels that changed class</source>
      <translation>Part des étiquettes qui ont changé de classe</translation>
    </message>
    <message>
      <source>Rough labels</source>
      <translation>Étiquettes grossières</translation>
    </message>
    <message>
      <source>A class raster.</source>
      <translation>Un raster de classes.</translation>
    </message>
    <message>
      <source>Refined labels</source>
      <translation>Étiquettes affinées</translation>
    </message>
    <message>
      <source>Models</source>
      <translation>Modèles</translation>
    </message>
    <message>
      <source>Train a model</source>
      <translation>Entraîner un modèle</translation>
    </message>
    <message>
      <source>Train a segmentation model from labels, a survey, or both.</source>
      <translation>Entraîne un modèle de segmentation sur des étiquettes, un relevé, ou les deux.</translation>
    </message>
    <message>
      <source>Labels are points, lines, polygons or class rasters. Unlabelled ground is ignored, and rare classes are sampled more often. A survey adds its coarse labels underneath yours, and its scores over each frame's footprint. Orthomosaics may come from several sites, at different resolutions.</source>
      <translation>Les étiquettes sont des points, des lignes, des polygones ou des rasters de classes. Le terrain sans étiquette est ignoré, et les classes rares sont tirées plus souvent. Un relevé ajoute ses étiquettes grossières sous les vôtres, et ses scores sur l’emprise de chaque image. Les orthomosaïques peuvent venir de plusieurs sites, à des résolutions différentes.</translation>
    </message>
    <message>
      <source>In a folder of photos, each photo learns from the class raster that has its name, such as x_labels.tif for x.jpg.</source>
      <translation>Dans un dossier de photos, chaque photo est associée au raster de classes qui porte son nom, par exemple x_labels.tif pour x.jpg.</translation>
    </message>
    <message>
      <source>A network's weights for further training are written beside it, as .safetensors.</source>
      <translation>Les poids d’un réseau, pour poursuivre l’entraînement, sont écrits à côté, en .safetensors.</translation>
    </message>
    <message>
      <source>Training curves and settings.</source>
      <translation>Courbes d’entraînement et réglages.</translation>
    </message>
    <message>
      <source>Map with a model</source>
      <translation>Cartographier avec un modèle</translation>
    </message>
    <message>
      <source>Map an orthomosaic, or a folder of photos, with a trained model.</source>
      <translation>Cartographie une orthomosaïque, ou un dossier de photos, avec un modèle entraîné.</translation>
    </message>
    <message>
      <source>The imagery is streamed, so it can be of any size. It is resampled to the ground resolution that the model was trained at, and the map has no tile seams.</source>
      <translation>L’imagerie est lue par morceaux et peut donc avoir n’importe quelle taille. Elle est rééchantillonnée à la résolution au sol de l’entraînement, et la carte ne montre pas de raccords entre tuiles.</translation>
    </message>
    <message>
      <source>From train, sensortransfer or a workflow; or a Deepness or other ONNX segmentation model.</source>
      <translation>Issu de train, de sensortransfer ou d’une chaîne de traitement ; ou un modèle de segmentation Deepness ou un autre modèle ONNX.</translation>
    </message>
    <message>
      <source>Other tools' models: class names</source>
      <translation>Modèles d’autres outils : noms des classes</translation>
    </message>
    <message>
      <source>In the order of its outputs, such as Sand, Coral. Needed if its metadata has none.</source>
      <translation>Dans l’ordre de ses sorties, par exemple Sable, Corail. Requis si ses métadonnées n’en ont pas.</translation>
    </message>
    <message>
      <source>Other tools' models: ground resolution (m)</source>
      <translation>Modèles d’autres outils : résolution au sol (m)</translation>
    </message>
    <message>
      <source>Of its training imagery. If empty, its metadata's, or else the orthomosaic's.</source>
      <translation>Celle de ses images d’entraînement. Si vide, celle de ses métadonnées, ou à défaut de l’orthomosaïque.</translation>
    </message>
    <message>
      <source>Other tools' models: side of a tile (pixels)</source>
      <translation>Modèles d’autres outils : côté d’une tuile (pixels)</translation>
    </message>
    <message>
      <source>For one that takes any size. If empty, its metadata's, or else 512.</source>
      <translation>Pour un modèle qui accepte toute taille. Si vide, celui de ses métadonnées, ou à défaut 512.</translation>
    </message>
    <message>
      <source>Other tools' models: mean of each band</source>
      <translation>Modèles d’autres outils : moyenne de chaque bande</translation>
    </message>
    <message>
      <source>Taken from values that run from 0 to 1, such as 0.485, 0.456, 0.406.</source>
      <translation>Soustraite de valeurs allant de 0 à 1, par exemple 0.485, 0.456, 0.406.</translation>
    </message>
    <message>
      <source>Other tools' models: standard deviation of each band</source>
      <translation>Modèles d’autres outils : écart type de chaque bande</translation>
    </message>
    <message>
      <source>Divides them next, such as 0.229, 0.224, 0.225. For 0 to 255, give 0.0039216.</source>
      <translation>Les divise ensuite, par exemple 0.229, 0.224, 0.225. Pour aller de 0 à 255, donnez 0.0039216.</translation>
    </message>
    <message>
      <source>Other tools' models: kind of output</source>
      <translation>Modèles d’autres outils : type de sortie</translation>
    </message>
    <message>
      <source>auto takes values outside 0 to 1 for logits.</source>
      <translation>auto prend des valeurs hors de 0 à 1 pour des logits.</translation>
    </message>
    <message>
      <source>On the orthomosaic's grid. For photos, a folder with x_classes.tif for each x.jpg.</source>
      <translation>Sur la grille de l’orthomosaïque. Pour des photos, un dossier avec x_classes.tif pour chaque x.jpg.</translation>
    </message>
    <message>
      <source>The winning class's probability, from 0 to 1.</source>
      <translation>La probabilité de la classe gagnante, de 0 à 1.</translation>
    </message>
    <message>
      <source>A named band for each class, from 0 to 1.</source>
      <translation>Une bande nommée par classe, de 0 à 1.</translation>
    </message>
    <message>
      <source>Unfamiliar ground</source>
      <translation>Terrain inconnu</translation>
    </message>
    <message>
      <source>For a model from sensortransfer: where the data is unlike what it has seen.</source>
      <translation>Pour un modèle de sensortransfer : là où les données ne ressemblent pas à ce qu’il a vu.</translation>
    </message>
    <message>
      <source>Classify tiles</source>
      <translation>Classer des tuiles</translation>
    </message>
    <message>
      <source>Map an orthomosaic tile by tile, into a probability band for each class.</source>
      <translation>Cartographie une orthomosaïque tuile par tuile, avec une bande de probabilité par classe.</translation>
    </message>
    <message>
      <source>Each cell of the result is one tile. Tiles that are partly nodata, black or white stay empty.</source>
      <translation>Chaque cellule du résultat est une tuile. Les tuiles en partie sans donnée, noires ou blanches restent vides.</translation>
    </message>
    <message>
      <source>Tiles classified</source>
      <translation>Tuiles classées</translation>
    </message>
    <message>
      <source>If empty, that of the tiles that the classifier was trained on, or else 1.5.</source>
      <translation>Si vide, celle des tuiles d’entraînement du classifieur, ou à défaut 1.5.</translation>
    </message>
    <message>
      <source>Most blank (0 to 1)</source>
      <translation>Vide maximal (0 à 1)</translation>
    </message>
    <message>
      <source>The share of a tile that may be nodata or black, or white.</source>
      <translation>La part d’une tuile qui peut être sans donnée ou noire, ou blanche.</translation>
    </message>
    <message>
      <source>Review</source>
      <translation>Révision</translation>
    </message>
    <message>
      <source>Patches to review</source>
      <translation>Taches à réviser</translation>
    </message>
    <message>
      <source>Cut a map into patches to review, in high, moderate and low confidence tiers.</source>
      <translation>Découpe une carte en taches à réviser, en trois niveaux de confiance : élevé, moyen et faible.</translation>
    </message>
    <message>
      <source>The patches are ranked, the most informative first. With existing labels, a high-tier patch that they do not have is flagged as a candidate. Ground that has been annotated or decided is left out, so a new map does not ask again.</source>
      <translation>Les taches sont classées, les plus instructives d’abord. Avec des étiquettes existantes, une tache de niveau élevé qui n’y figure pas est signalée comme candidate. Le terrain déjà annoté ou jugé est omis : une nouvelle carte ne repose pas la question.</translation>
    </message>
    <message>
      <source>Patches in the high tier</source>
      <translation>Taches de niveau élevé</translation>
    </message>
    <message>
      <source>Patches in the moderate tier</source>
      <translation>Taches de niveau moyen</translation>
    </message>
    <message>
      <source>Patches in the low tier</source>
      <translation>Taches de niveau faible</translation>
    </message>
    <message>
      <source>Confident patches outside the labels</source>
      <translation>Taches sûres hors des étiquettes</translation>
    </message>
    <message>
      <source>Probabilities or confidence</source>
      <translation>Probabilités ou confiance</translation>
    </message>
    <message>
      <source>A band for each class, or one of confidence, from 0 to 1 on the map's grid.</source>
      <translation>Une bande par classe, ou une bande de confiance, de 0 à 1 sur la grille de la carte.</translation>
    </message>
    <message>
      <source>Only this ground is reviewed.</source>
      <translation>Seul ce terrain est révisé.</translation>
    </message>
    <message>
      <source>High tier from (0 to 1)</source>
      <translation>Niveau élevé à partir de (0 à 1)</translation>
    </message>
    <message>
      <source>A patch's mean confidence.</source>
      <translation>La confiance moyenne d’une tache.</translation>
    </message>
    <message>
      <source>Moderate tier from (0 to 1)</source>
      <translation>Niveau moyen à partir de (0 à 1)</translation>
    </message>
    <message>
      <source>Below this is the low tier.</source>
      <translation>En dessous, c’est le niveau faible.</translation>
    </message>
    <message>
      <source>Smallest patch (m²)</source>
      <translation>Plus petite tache (m²)</translation>
    </message>
    <message>
      <source>If empty, 64 pixels.</source>
      <translation>Si vide, 64 pixels.</translation>
    </message>
    <message>
      <source>Size of the squares that wide patches are cut into (m)</source>
      <translation>Taille des carrés qui découpent les grandes taches (m)</translation>
    </message>
    <message>
      <source>If empty, 128 pixels.</source>
      <translation>Si vide, 128 pixels.</translation>
    </message>
    <message>
      <source>Review queue</source>
      <translation>File de révision</translation>
    </message>
    <message>
      <source>In the map's CRS, in rank order.</source>
      <translation>Dans le SCR de la carte, par rang.</translation>
    </message>
    <message>
      <source>Merge labels</source>
      <translation>Fusionner des étiquettes</translation>
    </message>
    <message>
      <source>Lay annotations and review decisions over existing labels, for train.</source>
      <translation>Superpose des annotations et des décisions de révision à des étiquettes existantes, pour train.</translation>
    </message>
    <message>
      <source>New classes are appended. A confirmed or changed patch becomes a label, and a rejected one becomes evidence against its class. Existing labels count for less than what you checked, and may be a model's own map.</source>
      <translation>Les nouvelles classes sont ajoutées à la suite. Une tache confirmée ou modifiée devient une étiquette, et une tache rejetée un indice contre sa classe. Les étiquettes existantes comptent moins que ce que vous avez vérifié, et peuvent être la carte d’un modèle.</translation>
    </message>
    <message>
      <source>Its grid is the result's.</source>
      <translation>Sa grille est celle du résultat.</translation>
    </message>
    <message>
      <source>If the first of the labels is a model's map: its doubtful ground is left unlabelled.</source>
      <translation>Si la première des étiquettes est la carte d’un modèle : son terrain douteux reste sans étiquette.</translation>
    </message>
    <message>
      <source>Used with CONFIDENCE.</source>
      <translation>Utilisée avec CONFIDENCE.</translation>
    </message>
    <message>
      <source>Weight of the existing labels (0 to 1)</source>
      <translation>Poids des étiquettes existantes (0 à 1)</translation>
    </message>
    <message>
      <source>Annotations and decisions have 1.</source>
      <translation>Les annotations et les décisions valent 1.</translation>
    </message>
    <message>
      <source>Bands: the class, a class that it is not, the weight.</source>
      <translation>Bandes : la classe, une classe exclue, le poids.</translation>
    </message>
    <message>
      <source>Results</source>
      <translation>Résultats</translation>
    </message>
    <message>
      <source>Patches from a map</source>
      <translation>Taches d’une carte</translation>
    </message>
    <message>
      <source>Turn a class raster into patches with their sizes.</source>
      <translation>Transforme un raster de classes en taches, avec leurs dimensions.</translation>
    </message>
    <message>
      <source>Each patch has its class, area, perimeter and longest axis in true metres, and its mean confidence if you give a confidence raster. Nodata is no class.</source>
      <translation>Chaque tache a sa classe, sa surface, son périmètre et son plus grand axe en mètres réels, et sa confiance moyenne si vous donnez un raster de confiance. Les pixels sans données n’ont pas de classe.</translation>
    </message>
    <message>
      <source>Patches written</source>
      <translation>Taches écrites</translation>
    </message>
    <message>
      <source>Class raster</source>
      <translation>Raster de classes</translation>
    </message>
    <message>
      <source>One band of whole numbers.</source>
      <translation>Une bande de nombres entiers.</translation>
    </message>
    <message>
      <source>On the class raster's grid.</source>
      <translation>Sur la grille du raster de classes.</translation>
    </message>
    <message>
      <source>In the class raster's CRS.</source>
      <translation>Dans le SCR du raster de classes.</translation>
    </message>
    <message>
      <source>Evaluate a map</source>
      <translation>Évaluer une carte</translation>
    </message>
    <message>
      <source>Score a map against ground truth, per zone and pooled.</source>
      <translation>Évalue une carte par rapport à la vérité terrain, par zone et globalement.</translation>
    </message>
    <message>
      <source>Classes are matched by name, or by number where either side has no names. The means cover every class in the truth, also one that the map never finds. Truth that the map leaves empty counts as a miss. Points get 95% intervals, and those that trained the map are left out.</source>
      <translation>Les classes sont appariées par nom, ou par numéro si l’un des deux côtés n’a pas de noms. Les moyennes portent sur toutes les classes de la vérité, même celles que la carte ne trouve jamais. La vérité que la carte laisse vide compte comme une omission. Les points reçoivent des intervalles à 95 %, et ceux qui ont entraîné la carte sont écartés.</translation>
    </message>
    <message>
      <source>A folder of maps is scored against the truth of the same names, per photo and pooled.</source>
      <translation>Un dossier de cartes est comparé aux vérités de mêmes noms, par photo et globalement.</translation>
    </message>
    <message>
      <source>Mean IoU</source>
      <translation>IoU moyenne</translation>
    </message>
    <message>
      <source>Overall accuracy</source>
      <translation>Exactitude globale</translation>
    </message>
    <message>
      <source>Mean F1</source>
      <translation>F1 moyen</translation>
    </message>
    <message>
      <source>Balanced accuracy</source>
      <translation>Exactitude équilibrée</translation>
    </message>
    <message>
      <source>Cohen's kappa</source>
      <translation>Kappa de Cohen</translation>
    </message>
    <message>
      <source>Lower 95% bound of the overall accuracy, for points</source>
      <translation>Borne inférieure à 95 % de la précision globale, pour des points</translation>
    </message>
    <message>
      <source>Upper 95% bound of the overall accuracy, for points</source>
      <translation>Borne supérieure à 95 % de la précision globale, pour des points</translation>
    </message>
    <message>
      <source>Truth points left out because they trained the map</source>
      <translation>Points de vérité écartés parce qu’ils ont entraîné la carte</translation>
    </message>
    <message>
      <source>A class raster, or a folder of photos' maps.</source>
      <translation>Un raster de classes, ou un dossier de cartes de photos.</translation>
    </message>
    <message>
      <source>Ground truth</source>
      <translation>Vérité terrain</translation>
    </message>
    <message>
      <source>A class raster, polygons, points, a table of positions, or a folder of class rasters. In a raster with no nodata value, an unnamed 0 is unlabelled.</source>
      <translation>Un raster de classes, des polygones, des points, une table de positions, ou un dossier de rasters de classes. Dans un raster sans valeur nodata, un 0 sans nom est sans étiquette.</translation>
    </message>
    <message>
      <source>Zones</source>
      <translation>Zones</translation>
    </message>
    <message>
      <source>Each is scored alone, then pooled. Other ground is left out.</source>
      <translation>Chacune est évaluée seule, puis toutes ensemble. Le reste du terrain est ignoré.</translation>
    </message>
    <message>
      <source>Zone name field</source>
      <translation>Champ du nom de zone</translation>
    </message>
    <message>
      <source>Polygons with one name form one zone.</source>
      <translation>Les polygones de même nom forment une zone.</translation>
    </message>
    <message>
      <source>Every figure, with the confusion matrix.</source>
      <translation>Tous les résultats, avec la matrice de confusion.</translation>
    </message>
    <message>
      <source>Table</source>
      <translation>Table</translation>
    </message>
    <message>
      <source>The same figures, a row per zone or photo and class.</source>
      <translation>Les mêmes résultats, une ligne par zone ou photo et par classe.</translation>
    </message>
    <message>
      <source>Cover and counts</source>
      <translation>Recouvrement et comptages</translation>
    </message>
    <message>
      <source>Measure each class's area, individuals and edges, overall and per zone, cell or photo.</source>
      <translation>Mesure la surface, les individus et les lisières de chaque classe, au total et par zone, cellule ou photo.</translation>
    </message>
    <message>
      <source>Each patch counts as one individual, with its longest axis as its length.</source>
      <translation>Chaque tache compte pour un individu, dont la longueur est son plus grand axe.</translation>
    </message>
    <message>
      <source>To correct the areas for the map's errors, draw a sample with SAMPLE_SIZE, label it in the dock's Sample tab, and run this again with it as REFERENCE.</source>
      <translation>Pour corriger les surfaces des erreurs de la carte, tirez un échantillon avec SAMPLE_SIZE, étiquetez-le dans l’onglet Échantillon du panneau, puis relancez en le donnant dans REFERENCE.</translation>
    </message>
    <message>
      <source>Mapped area (m²)</source>
      <translation>Surface cartographiée (m²)</translation>
    </message>
    <message>
      <source>Patches counted</source>
      <translation>Taches comptées</translation>
    </message>
    <message>
      <source>Overall accuracy, from the reference points</source>
      <translation>Exactitude globale, d’après les points de référence</translation>
    </message>
    <message>
      <source>Sample to label</source>
      <translation>Échantillon à étiqueter</translation>
    </message>
    <message>
      <source>Cover by zone</source>
      <translation>Recouvrement par zone</translation>
    </message>
    <message>
      <source>Cover</source>
      <translation>Recouvrement</translation>
    </message>
    <message>
      <source>Patch sizes</source>
      <translation>Tailles des taches</translation>
    </message>
    <message>
      <source>Error-adjusted areas</source>
      <translation>Surfaces corrigées des erreurs</translation>
    </message>
    <message>
      <source>Each gets its own figures. They may overlap.</source>
      <translation>Chacune a ses propres résultats. Elles peuvent se chevaucher.</translation>
    </message>
    <message>
      <source>Labelled reference points</source>
      <translation>Points de référence étiquetés</translation>
    </message>
    <message>
      <source>A random sample of the whole map, simple or stratified by its classes. Points chosen by hand, or along a dive, would give wrong areas.</source>
      <translation>Un échantillon aléatoire de toute la carte, simple ou stratifié par ses classes. Des points choisis à la main, ou le long d’une plongée, donneraient des surfaces fausses.</translation>
    </message>
    <message>
      <source>Side of square cells (m)</source>
      <translation>Côté des cellules carrées (m)</translation>
    </message>
    <message>
      <source>In place of zones.</source>
      <translation>À la place des zones.</translation>
    </message>
    <message>
      <source>Smaller ones are not counted as patches. Their ground still counts for their class.</source>
      <translation>Les plus petites ne sont pas comptées comme des taches. Leur surface compte tout de même pour leur classe.</translation>
    </message>
    <message>
      <source>Points to draw for labelling</source>
      <translation>Points à tirer pour l’étiquetage</translation>
    </message>
    <message>
      <source>A random sample, stratified by class. 500 suits most maps.</source>
      <translation>Un échantillon aléatoire, stratifié par classe. 500 convient à la plupart des cartes.</translation>
    </message>
    <message>
      <source>The same seed and map give the same sample.</source>
      <translation>La même graine et la même carte donnent le même échantillon.</translation>
    </message>
    <message>
      <source>Change between two maps</source>
      <translation>Changement entre deux cartes</translation>
    </message>
    <message>
      <source>Compare two maps: each class's gain, loss and persistence, and what became of its patches.</source>
      <translation>Compare deux cartes : gain, perte et persistance de chaque classe, et devenir de ses taches.</translation>
    </message>
    <message>
      <source>Classes match by name, and the grids may differ. Only ground that is mapped on both dates is compared. Slivers that a shift within the tolerance could explain, and pixels of low confidence, are reported apart from real change.</source>
      <translation>Les classes sont appariées par nom, et les grilles peuvent différer. Seul le terrain cartographié aux deux dates est comparé. Les franges qu’un décalage dans la tolérance pourrait expliquer, et les pixels de faible confiance, sont comptés à part du changement réel.</translation>
    </message>
    <message>
      <source>Ground mapped on both dates (m²)</source>
      <translation>Terrain cartographié aux deux dates (m²)</translation>
    </message>
    <message>
      <source>Share that really changed</source>
      <translation>Part qui a réellement changé</translation>
    </message>
    <message>
      <source>Share in slivers</source>
      <translation>Part dans les franges</translation>
    </message>
    <message>
      <source>Share that differs with low confidence</source>
      <translation>Part qui diffère avec une faible confiance</translation>
    </message>
    <message>
      <source>New, lost, split and merged patches</source>
      <translation>Taches nouvelles, disparues, scindées et fusionnées</translation>
    </message>
    <message>
      <source>Change</source>
      <translation>Changement</translation>
    </message>
    <message>
      <source>Gains</source>
      <translation>Gains</translation>
    </message>
    <message>
      <source>Losses</source>
      <translation>Pertes</translation>
    </message>
    <message>
      <source>Change by class</source>
      <translation>Changement par classe</translation>
    </message>
    <message>
      <source>Transitions</source>
      <translation>Transitions</translation>
    </message>
    <message>
      <source>Earlier map</source>
      <translation>Carte antérieure</translation>
    </message>
    <message>
      <source>Later map</source>
      <translation>Carte postérieure</translation>
    </message>
    <message>
      <source>Registration tolerance (m)</source>
      <translation>Tolérance de calage (m)</translation>
    </message>
    <message>
      <source>How far the two maps may lie apart. If empty, two pixels of the coarser one.</source>
      <translation>Le décalage possible entre les deux cartes. Si vide, deux pixels de la plus grossière.</translation>
    </message>
    <message>
      <source>Confidence of the earlier map</source>
      <translation>Confiance de la carte antérieure</translation>
    </message>
    <message>
      <source>Or its probabilities. If empty, the one that was written with the map.</source>
      <translation>Ou ses probabilités. Si vide, celle qui a été écrite avec la carte.</translation>
    </message>
    <message>
      <source>Confidence of the later map</source>
      <translation>Confiance de la carte postérieure</translation>
    </message>
    <message>
      <source>A difference is doubtful if either map is less sure than this.</source>
      <translation>Une différence est douteuse si l’une des cartes est moins sûre que cela.</translation>
    </message>
    <message>
      <source>Other sensors</source>
      <translation>Autres capteurs</translation>
    </message>
    <message>
      <source>Teach another sensor</source>
      <translation>Instruire un autre capteur</translation>
    </message>
    <message>
      <source>Teach sonar, or any other sensor, with what a drone sees.</source>
      <translation>Instruit un sonar, ou tout autre capteur, avec ce que voit un drone.</translation>
    </message>
    <message>
      <source>Ground-truth points train a teacher on the optical image, or a habitat map is the teacher. Its map trains a student on the other sensor, which then maps its whole raster. The saved student maps new surveys with no optical data, in segment.</source>
      <translation>Des points de vérité terrain entraînent un maître sur l’image optique, ou bien une carte des habitats sert de maître. Sa carte entraîne un élève sur l’autre capteur, qui cartographie ensuite tout son raster. L’élève enregistré cartographie de nouveaux levés sans données optiques, dans segment.</translation>
    </message>
    <message>
      <source>For comparison, the other sensor is also mapped from the points alone, and by clustering.</source>
      <translation>Pour comparaison, l’autre capteur est aussi cartographié d’après les seuls points, et par partitionnement.</translation>
    </message>
    <message>
      <source>The student's agreement with the teacher, on blocks held out</source>
      <translation>Accord de l’élève avec le maître, sur des blocs mis de côté</translation>
    </message>
    <message>
      <source>The student's accuracy at the points</source>
      <translation>Exactitude de l’élève aux points</translation>
    </message>
    <message>
      <source>The direct model's accuracy at the points, on blocks held out</source>
      <translation>Exactitude du modèle direct aux points, sur des blocs mis de côté</translation>
    </message>
    <message>
      <source>Share of the raster unlike what the student has seen</source>
      <translation>Part du raster différente de ce que l’élève a vu</translation>
    </message>
    <message>
      <source>Student's map</source>
      <translation>Carte de l’élève</translation>
    </message>
    <message>
      <source>Teacher's map</source>
      <translation>Carte du maître</translation>
    </message>
    <message>
      <source>Direct model's map</source>
      <translation>Carte du modèle direct</translation>
    </message>
    <message>
      <source>Clusters</source>
      <translation>Groupes</translation>
    </message>
    <message>
      <source>Student's confidence</source>
      <translation>Confiance de l’élève</translation>
    </message>
    <message>
      <source>Student</source>
      <translation>Élève</translation>
    </message>
    <message>
      <source>Teacher</source>
      <translation>Maître</translation>
    </message>
    <message>
      <source>Direct model</source>
      <translation>Modèle direct</translation>
    </message>
    <message>
      <source>Areas by model</source>
      <translation>Surfaces par modèle</translation>
    </message>
    <message>
      <source>Scores</source>
      <translation>Scores</translation>
    </message>
    <message>
      <source>Learning curve</source>
      <translation>Courbe d’apprentissage</translation>
    </message>
    <message>
      <source>Optical image or habitat map</source>
      <translation>Image optique ou carte des habitats</translation>
    </message>
    <message>
      <source>It may cover only part of the other raster.</source>
      <translation>Elle peut ne couvrir qu’une partie de l’autre raster.</translation>
    </message>
    <message>
      <source>Other sensor</source>
      <translation>Autre capteur</translation>
    </message>
    <message>
      <source>Such as backscatter, in any CRS and on any grid.</source>
      <translation>Par exemple la rétrodiffusion, dans un SCR et sur une grille quelconques.</translation>
    </message>
    <message>
      <source>A layer, or a table with positions. Needed unless the teacher is a map.</source>
      <translation>Une couche, ou une table de positions. Requis, sauf si le maître est une carte.</translation>
    </message>
    <message>
      <source>Confidence of the habitat map</source>
      <translation>Confiance de la carte des habitats</translation>
    </message>
    <message>
      <source>It weights the map's labels. If empty, the one that was written with the map.</source>
      <translation>Elle pondère les étiquettes de la carte. Si vide, celle qui a été écrite avec la carte.</translation>
    </message>
    <message>
      <source>Depth</source>
      <translation>Profondeur</translation>
    </message>
    <message>
      <source>On any grid. A student that learns from depth holds only at the depths that the teacher saw, and needs it in segment's EXTRA_BANDS.</source>
      <translation>Sur une grille quelconque. Un élève qui apprend d’après la profondeur ne vaut qu’aux profondeurs vues par le maître, et l’exige dans EXTRA_BANDS de segment.</translation>
    </message>
    <message>
      <source>Radii (m)</source>
      <translation>Rayons (m)</translation>
    </message>
    <message>
      <source>Of the discs in which the mean, variance, minimum and maximum are taken.</source>
      <translation>Ceux des disques où sont calculés la moyenne, la variance, le minimum et le maximum.</translation>
    </message>
    <message>
      <source>Bands of the other sensor</source>
      <translation>Bandes de l’autre capteur</translation>
    </message>
    <message>
      <source>Such as 1, 2. If empty, all but alpha and those named as depth.</source>
      <translation>Par exemple 1, 2. Si vide, toutes sauf l’alpha et celles dont le nom désigne une profondeur.</translation>
    </message>
    <message>
      <source>paper has a teacher of single pixels, every radius, no weights, and random splits.</source>
      <translation>paper utilise un maître pixel par pixel, tous les rayons, aucun poids, et des partages aléatoires.</translation>
    </message>
    <message>
      <source>Search for the forests' settings</source>
      <translation>Recherche des réglages des forêts</translation>
    </message>
    <message>
      <source>full is the paper's grid of 112, on every cell. It takes hours.</source>
      <translation>full est la grille de 112 réglages de l’article, sur toutes les cellules. Elle prend des heures.</translation>
    </message>
    <message>
      <source>Clearance around the points (m)</source>
      <translation>Distance de garde autour des points (m)</translation>
    </message>
    <message>
      <source>The student learns from no cell this close to a point.</source>
      <translation>L’élève n’apprend sur aucune cellule aussi proche d’un point.</translation>
    </message>
    <message>
      <source>Side of the blocks held out (m)</source>
      <translation>Côté des blocs mis de côté (m)</translation>
    </message>
    <message>
      <source>If empty, twice the largest radius. Either shrinks until there are 15 blocks.</source>
      <translation>Si vide, deux fois le plus grand rayon. Dans les deux cas, il diminue jusqu’à obtenir 15 blocs.</translation>
    </message>
    <message>
      <source>Ground resolution of the student (m)</source>
      <translation>Résolution au sol de l’élève (m)</translation>
    </message>
    <message>
      <source>If empty, its raster's, but no finer than 1/256 of the largest radius.</source>
      <translation>Si vide, celle de son raster, mais pas plus fine que 1/256 du plus grand rayon.</translation>
    </message>
    <message>
      <source>Texture features of a raster</source>
      <translation>Descripteurs de texture d’un raster</translation>
    </message>
    <message>
      <source>Work out the texture of a raster, such as sonar backscatter.</source>
      <translation>Calcule la texture d’un raster, comme la rétrodiffusion d’un sonar.</translation>
    </message>
    <message>
      <source>Each band gives its value, gradient per metre and roughness, then its mean, variance, minimum and maximum within each radius. Radii are true metres in any CRS. Nodata stays where it is, and plays no part in its neighbours' figures.</source>
      <translation>Chaque bande donne sa valeur, son gradient par mètre et sa rugosité, puis sa moyenne, sa variance, son minimum et son maximum dans chaque rayon. Les rayons sont en mètres réels dans tout SCR. Les pixels sans donnée le restent, et n’influent pas sur leurs voisins.</translation>
    </message>
    <message>
      <source>Raster</source>
      <translation>Raster</translation>
    </message>
    <message>
      <source>Measurements in any unit.</source>
      <translation>Des mesures dans une unité quelconque.</translation>
    </message>
    <message>
      <source>Features</source>
      <translation>Descripteurs</translation>
    </message>
    <message>
      <source>Named bands, on the raster's grid.</source>
      <translation>Des bandes nommées, sur la grille du raster.</translation>
    </message>
    <message>
      <source>Export</source>
      <translation>Export</translation>
    </message>
    <message>
      <source>Export a model for Deepness</source>
      <translation>Exporter un modèle pour Deepness</translation>
    </message>
    <message>
      <source>Write a segmentation model for the Deepness plugin.</source>
      <translation>Écrit un modèle de segmentation pour l’extension Deepness.</translation>
    </message>
    <message>
      <source>The copy takes tiles of one size, gives a probability for every pixel, and carries its classes, resolution and overlap. In Deepness, press Load default parameters.</source>
      <translation>La copie prend des tuiles d’une seule taille, donne une probabilité pour chaque pixel, et contient ses classes, sa résolution et son chevauchement. Dans Deepness, cliquez sur Load default parameters.</translation>
    </message>
    <message>
      <source>From train or a workflow.</source>
      <translation>Issu de train ou d’une chaîne de traitement.</translation>
    </message>
    <message>
      <source>Side of a tile (pixels)</source>
      <translation>Côté d’une tuile (pixels)</translation>
    </message>
    <message>
      <source>A multiple of 32. A model that was trained on windows keeps their side.</source>
      <translation>Un multiple de 32. Un modèle entraîné sur des fenêtres garde leur côté.</translation>
    </message>
    <message>
      <source>Deepness model</source>
      <translation>Modèle Deepness</translation>
    </message>
    <message>
      <source>One ONNX file.</source>
      <translation>Un seul fichier ONNX.</translation>
    </message>
    <message>
      <source>Export training tiles</source>
      <translation>Exporter des tuiles d’entraînement</translation>
    </message>
    <message>
      <source>Cut labelled imagery into image and mask tiles, and list them in COCO's format.</source>
      <translation>Découpe une imagerie étiquetée en tuiles d’image et de masque, et les répertorie au format COCO.</translation>
    </message>
    <message>
      <source>A mask holds class ids, with 0 where there is no label or no data. Tiles with no label at all are left out.</source>
      <translation>Un masque contient des identifiants de classes, avec 0 là où il n’y a pas d’étiquette ou pas de donnée. Les tuiles sans aucune étiquette sont omises.</translation>
    </message>
    <message>
      <source>COCO annotations</source>
      <translation>Annotations COCO</translation>
    </message>
    <message>
      <source>Tiles</source>
      <translation>Tuiles</translation>
    </message>
    <message>
      <source>Tiles at the image's edge are filled out with unlabelled grey.</source>
      <translation>Les tuiles au bord de l’image sont complétées par du gris sans étiquette.</translation>
    </message>
    <message>
      <source>Unlabelled ground inside them becomes the class Background.</source>
      <translation>Le terrain non étiqueté y devient la classe Background.</translation>
    </message>
    <message>
      <source>Ground resolution of the tiles (m)</source>
      <translation>Résolution au sol des tuiles (m)</translation>
    </message>
    <message>
      <source>If empty, the orthomosaic's.</source>
      <translation>Si vide, celle de l’orthomosaïque.</translation>
    </message>
    <message>
      <source>The tiles go into its subfolders images and masks.</source>
      <translation>Les tuiles vont dans ses sous-dossiers images et masks.</translation>
    </message>
    <message>
      <source>raster</source>
      <translation>raster</translation>
    </message>
    <message>
      <source>polygon layer</source>
      <translation>couche de polygones</translation>
    </message>
    <message>
      <source>table or vector layer</source>
      <translation>table ou couche vecteur</translation>
    </message>
    <message>
      <source>raster or vector layer</source>
      <translation>couche raster ou vecteur</translation>
    </message>
    <message>
      <source>file</source>
      <translation>fichier</translation>
    </message>
    <message>
      <source>folder</source>
      <translation>dossier</translation>
    </message>
    <message>
      <source>Annotate and review</source>
      <translation>Annoter et réviser</translation>
    </message>
    <message>
      <source>Try the demo</source>
      <translation>Essayer la démo</translation>
    </message>
    <message>
      <source>Set up…</source>
      <translation>Installer…</translation>
    </message>
    <message>
      <source>Cancelled. Nothing was written.</source>
      <translation>Annulé. Rien n’a été écrit.</translation>
    </message>
    <message>
      <source>Cancelled. Run it again to resume.</source>
      <translation>Annulé. Relancez pour reprendre.</translation>
    </message>
    <message>
      <source>Cancelled. With the same settings, it goes on from where it stopped.</source>
      <translation>Annulé. Avec les mêmes réglages, le traitement reprend là où il s’est arrêté.</translation>
    </message>
    <message>
      <source>{}: {} was not found, or is not a {}.</source>
      <translation>{} : {} est introuvable, ou n’est pas du type attendu ({}).</translation>
    </message>
    <message>
      <source>Copying {} to a GeoTIFF</source>
      <translation>Copie de {} en GeoTIFF</translation>
    </message>
    <message>
      <source>Could not export '{}': {}</source>
      <translation>Impossible d’exporter « {} » : {}</translation>
    </message>
    <message>
      <source>'{}' is neither a raster nor a vector layer.</source>
      <translation>« {} » n’est ni une couche raster ni une couche vecteur.</translation>
    </message>
    <message>
      <source>'{}' has no pixels of its own. Export the part that you need as GeoTIFF.</source>
      <translation>« {} » n’a pas de pixels propres. Exportez en GeoTIFF la partie dont vous avez besoin.</translation>
    </message>
    <message>
      <source>{}: could not load {}.</source>
      <translation>{} : impossible de charger {}.</translation>
    </message>
    <message>
      <source>{}: {} is not a folder.</source>
      <translation>{} : {} n’est pas un dossier.</translation>
    </message>
    <message>
      <source>In place of {}, or as well.</source>
      <translation>À la place de {}, ou en plus.</translation>
    </message>
    <message>
      <source>In place of {}.</source>
      <translation>À la place de {}.</translation>
    </message>
    <message>
      <source>{}: or a folder</source>
      <translation>{} : ou un dossier</translation>
    </message>
    <message>
      <source>Click an object, or drag a box around it. Number keys choose its class.</source>
      <translation>Cliquez sur un objet, ou tracez une boîte autour. Les touches numériques choisissent sa classe.</translation>
    </message>
    <message>
      <source>Enter: accept. Esc: drop. Tab: next shape ({} of {}). Click to add, right-click to exclude.</source>
      <translation>Entrée : accepter. Échap : abandonner. Tab : forme suivante ({} sur {}). Clic pour ajouter, clic droit pour exclure.</translation>
    </message>
    <message>
      <source>Enter: accept the bold one. X: reject it. A: accept all but those crossed out.</source>
      <translation>Entrée : accepter celle en gras. X : la rejeter. A : tout accepter sauf celles qui sont barrées.</translation>
    </message>
    <message>
      <source>Outline</source>
      <translation>Détourer</translation>
    </message>
    <message>
      <source>Click objects on the map to outline them</source>
      <translation>Cliquez sur des objets de la carte pour les détourer</translation>
    </message>
    <message>
      <source>Accept</source>
      <translation>Accepter</translation>
    </message>
    <message>
      <source>Save the outline (Enter)</source>
      <translation>Enregistrer le contour (Entrée)</translation>
    </message>
    <message>
      <source>Drop</source>
      <translation>Effacer</translation>
    </message>
    <message>
      <source>Start afresh (Esc)</source>
      <translation>Recommencer (Échap)</translation>
    </message>
    <message>
      <source>Undo (Ctrl+Z)</source>
      <translation>Annuler (Ctrl+Z)</translation>
    </message>
    <message>
      <source>Redo (Ctrl+Y)</source>
      <translation>Rétablir (Ctrl+Y)</translation>
    </message>
    <message>
      <source>Outlines, classes and decisions. An existing file is opened, not replaced.</source>
      <translation>Contours, classes et décisions. Un fichier existant est ouvert, pas remplacé.</translation>
    </message>
    <message>
      <source>Settings</source>
      <translation>Réglages</translation>
    </message>
    <message>
      <source>Save to</source>
      <translation>Fichier</translation>
    </message>
    <message>
      <source>Add an orthomosaic to the project to begin.</source>
      <translation>Ajoutez une orthomosaïque au projet pour commencer.</translation>
    </message>
    <message>
      <source>Press Outline, then click objects on the map.</source>
      <translation>Appuyez sur Détourer, puis cliquez sur des objets de la carte.</translation>
    </message>
    <message>
      <source>Nothing found there. Esc starts afresh.</source>
      <translation>Rien n’a été trouvé ici. Échap pour recommencer.</translation>
    </message>
    <message>
      <source>Outlining…</source>
      <translation>Détourage…</translation>
    </message>
    <message>
      <source>Number key, class and outlines. Double-click to rename.</source>
      <translation>Touche numérique, classe et contours. Double-cliquez pour renommer.</translation>
    </message>
    <message>
      <source>New class, then Enter</source>
      <translation>Nouvelle classe, puis Entrée</translation>
    </message>
    <message>
      <source>Rename the class</source>
      <translation>Renommer la classe</translation>
    </message>
    <message>
      <source>Name</source>
      <translation>Nom</translation>
    </message>
    <message>
      <source>Add this class</source>
      <translation>Ajouter cette classe</translation>
    </message>
    <message>
      <source>Change the colour</source>
      <translation>Changer la couleur</translation>
    </message>
    <message>
      <source>Remove an unused class</source>
      <translation>Supprimer une classe inutilisée</translation>
    </message>
    <message>
      <source>Object</source>
      <translation>Objet</translation>
    </message>
    <message>
      <source>There is already a class called '{}'.</source>
      <translation>Il existe déjà une classe nommée « {} ».</translation>
    </message>
    <message>
      <source>'{}' has outlines. Delete them, or give them another class, first.</source>
      <translation>« {} » a des contours. Supprimez-les d’abord, ou donnez-leur une autre classe.</translation>
    </message>
    <message>
      <source>Choose the orthomosaic</source>
      <translation>Choisissez l’orthomosaïque</translation>
    </message>
    <message>
      <source>Image</source>
      <translation>Image</translation>
    </message>
    <message>
      <source>Annotate</source>
      <translation>Annoter</translation>
    </message>
    <message>
      <source>Sample</source>
      <translation>Échantillon</translation>
    </message>
    <message>
      <source>No patch is marked for a field visit yet. Press V on one while reviewing.</source>
      <translation>Aucune tache n’est encore marquée pour une visite de terrain. Appuyez sur V pendant la révision.</translation>
    </message>
    <message>
      <source>The image has no CRS, so its patches have no position on Earth.</source>
      <translation>L’image n’a pas de SCR : ses taches n’ont donc pas de position sur Terre.</translation>
    </message>
    <message>
      <source>Mapped as {}</source>
      <translation>Cartographié comme {}</translation>
    </message>
    <message>
      <source>Cannot write {}: {}. Choose another folder.</source>
      <translation>Impossible d’écrire {} : {}. Choisissez un autre dossier.</translation>
    </message>
    <message>
      <source>That is too far from the image. Zoom to it first.</source>
      <translation>C’est trop loin de l’image. Zoomez d’abord dessus.</translation>
    </message>
    <message>
      <source>Other</source>
      <translation>Autre</translation>
    </message>
    <message>
      <source>its layer was removed.</source>
      <translation>sa couche a été supprimée.</translation>
    </message>
    <message>
      <source>Unexpected fault; see the log. {}</source>
      <translation>Erreur inattendue ; voir le journal. {}</translation>
    </message>
    <message>
      <source>Cannot create {}: {}.</source>
      <translation>Impossible de créer {} : {}.</translation>
    </message>
    <message>
      <source>Click to cross it out</source>
      <translation>Cliquez pour la barrer</translation>
    </message>
    <message>
      <source>retrained {}</source>
      <translation>réentraînement {}</translation>
    </message>
    <message>
      <source>Class</source>
      <translation>Classe</translation>
    </message>
    <message>
      <source>{:.1%} of the map changed class, and is shown in its new colours.</source>
      <translation>{:.1%} de la carte a changé de classe, et s’affiche dans ses nouvelles couleurs.</translation>
    </message>
    <message>
      <source>Now ({})</source>
      <translation>Actuel ({})</translation>
    </message>
    <message>
      <source>Map to review</source>
      <translation>Carte à réviser</translation>
    </message>
    <message>
      <source>Choose a habitat map</source>
      <translation>Choisissez une carte des habitats</translation>
    </message>
    <message>
      <source>Choose its confidence</source>
      <translation>Choisissez sa confiance</translation>
    </message>
    <message>
      <source>None</source>
      <translation>Aucune</translation>
    </message>
    <message>
      <source>Labels that you already have. Confident patches outside them are flagged.</source>
      <translation>Les étiquettes que vous avez déjà. Les taches sûres situées en dehors sont signalées.</translation>
    </message>
    <message>
      <source>Model (*.onnx)</source>
      <translation>Modèle (*.onnx)</translation>
    </message>
    <message>
      <source>Retraining starts from this model. Without one it takes longer.</source>
      <translation>Le réentraînement part de ce modèle. Sans lui, il est plus long.</translation>
    </message>
    <message>
      <source>Map</source>
      <translation>Carte</translation>
    </message>
    <message>
      <source>Choose the habitat map to review.</source>
      <translation>Choisissez la carte des habitats à réviser.</translation>
    </message>
    <message>
      <source>High from</source>
      <translation>Élevée dès</translation>
    </message>
    <message>
      <source>Moderate from</source>
      <translation>Moyenne dès</translation>
    </message>
    <message>
      <source>All patches</source>
      <translation>Toutes les taches</translation>
    </message>
    <message>
      <source>Low confidence</source>
      <translation>Confiance faible</translation>
    </message>
    <message>
      <source>Moderate confidence</source>
      <translation>Confiance moyenne</translation>
    </message>
    <message>
      <source>High confidence</source>
      <translation>Confiance élevée</translation>
    </message>
    <message>
      <source>New finds outside the labels</source>
      <translation>Découvertes hors des étiquettes</translation>
    </message>
    <message>
      <source>Or press the number of the right class. M shows or hides the map.</source>
      <translation>Ou appuyez sur le numéro de la bonne classe. M affiche ou masque la carte.</translation>
    </message>
    <message>
      <source>Click to correct the outline; a number key sets its class. Enter saves, Esc goes back.</source>
      <translation>Cliquez pour corriger le contour ; une touche numérique fixe sa classe. Entrée enregistre, Échap revient en arrière.</translation>
    </message>
    <message>
      <source>%v of %m decided</source>
      <translation>%v jugées sur %m</translation>
    </message>
    <message>
      <source>Start review</source>
      <translation>Commencer</translation>
    </message>
    <message>
      <source>Cut the map into patches, by confidence</source>
      <translation>Découper la carte en taches, selon la confiance</translation>
    </message>
    <message>
      <source>It lies outside your labels.</source>
      <translation>Elle est hors de vos étiquettes.</translation>
    </message>
    <message>
      <source>Retrain</source>
      <translation>Réentraîner</translation>
    </message>
    <message>
      <source>Learn from all outlines and decisions</source>
      <translation>Apprendre d’après tous les contours et toutes les décisions</translation>
    </message>
    <message>
      <source>Field visits to GPX…</source>
      <translation>Visites de terrain en GPX…</translation>
    </message>
    <message>
      <source>Choose the map's confidence, or its probabilities. Mapping writes them.</source>
      <translation>Choisissez la confiance de la carte, ou ses probabilités. La cartographie les écrit.</translation>
    </message>
    <message>
      <source>Confirm</source>
      <translation>Confirmer</translation>
    </message>
    <message>
      <source>Reject</source>
      <translation>Rejeter</translation>
    </message>
    <message>
      <source>Chosen class</source>
      <translation>Classe choisie</translation>
    </message>
    <message>
      <source>Fix with SAM</source>
      <translation>Corriger (SAM)</translation>
    </message>
    <message>
      <source>Field visit</source>
      <translation>À visiter</translation>
    </message>
    <message>
      <source>Skip</source>
      <translation>Passer</translation>
    </message>
    <message>
      <source>Nothing is left to review here. Retrain learns from your decisions.</source>
      <translation>Il ne reste rien à réviser ici. Réentraîner apprend d’après vos décisions.</translation>
    </message>
    <message>
      <source>Export field visits</source>
      <translation>Exporter les visites de terrain</translation>
    </message>
    <message>
      <source>Is this {}?</source>
      <translation>Est-ce bien : {} ?</translation>
    </message>
    <message>
      <source>The outlining process stopped, perhaps for lack of memory. Your work is saved.</source>
      <translation>Le processus de détourage s’est arrêté, peut-être faute de mémoire. Votre travail est enregistré.</translation>
    </message>
    <message>
      <source>Loading the model…</source>
      <translation>Chargement du modèle…</translation>
    </message>
    <message>
      <source>Restart it</source>
      <translation>Le relancer</translation>
    </message>
    <message>
      <source>Get the model</source>
      <translation>Obtenir le modèle</translation>
    </message>
    <message>
      <source>Reading this view…</source>
      <translation>Lecture de cette vue…</translation>
    </message>
    <message>
      <source>The outlining model {} has to be fetched and prepared, once.</source>
      <translation>Le modèle de détourage {} doit être téléchargé et préparé, une seule fois.</translation>
    </message>
    <message>
      <source>Press the number of the class at the ring's centre. Skip only what cannot be seen.</source>
      <translation>Appuyez sur le numéro de la classe au centre de l’anneau. Ne passez que ce qui ne se voit pas.</translation>
    </message>
    <message>
      <source>Choose a sample</source>
      <translation>Choisissez un échantillon</translation>
    </message>
    <message>
      <source>%v of %m labelled</source>
      <translation>%v étiquetés sur %m</translation>
    </message>
    <message>
      <source>Cover and counts draws a sample, and corrects its areas with your labels.</source>
      <translation>Recouvrement et comptages tire un échantillon, et corrige ses surfaces avec vos étiquettes.</translation>
    </message>
    <message>
      <source>What is here?</source>
      <translation>Qu’y a-t-il ici ?</translation>
    </message>
    <message>
      <source>Chosen class (K)</source>
      <translation>Classe choisie (K)</translation>
    </message>
    <message>
      <source>Skip (N)</source>
      <translation>Passer (N)</translation>
    </message>
    <message>
      <source>Start labelling</source>
      <translation>Commencer l’étiquetage</translation>
    </message>
    <message>
      <source>Choose a sample, as Cover and counts draws when given a number of points.</source>
      <translation>Choisissez un échantillon, comme en tire Recouvrement et comptages quand on lui donne un nombre de points.</translation>
    </message>
    <message>
      <source>All are labelled. Give this layer to Cover and counts as its reference.</source>
      <translation>Tous sont étiquetés. Donnez cette couche comme référence à Recouvrement et comptages.</translation>
    </message>
    <message>
      <source>HabiTrace needs its libraries and models, once. They take up to {} GB, and some minutes.</source>
      <translation>HabiTrace a besoin de ses bibliothèques et de ses modèles, une seule fois. Il faut jusqu’à {} Go, et quelques minutes.</translation>
    </message>
    <message>
      <source>Other ways</source>
      <translation>Autres méthodes</translation>
    </message>
    <message>
      <source>Install</source>
      <translation>Installer</translation>
    </message>
    <message>
      <source>Save a diagnostics report…</source>
      <translation>Enregistrer un rapport de diagnostic…</translation>
    </message>
    <message>
      <source>It has been set up before.</source>
      <translation>L’installation a déjà été faite.</translation>
    </message>
    <message>
      <source>HabiTrace is ready.</source>
      <translation>HabiTrace est prêt.</translation>
    </message>
    <message>
      <source>Everything: up to {} GB</source>
      <translation>Tout : jusqu’à {} Go</translation>
    </message>
    <message>
      <source>Without training and outlining: about {} GB</source>
      <translation>Sans entraînement ni détourage : environ {} Go</translation>
    </message>
    <message>
      <source>The libraries and models go into {}. QGIS's own are not changed.</source>
      <translation>Les bibliothèques et les modèles vont dans {}. Ceux de QGIS ne sont pas modifiés.</translation>
    </message>
    <message>
      <source>Saved {}.</source>
      <translation>{} enregistré.</translation>
    </message>
    <message>
      <source>in this view</source>
      <translation>dans cette vue</translation>
    </message>
    <message>
      <source>Search the view, or a layer's polygons (the selected ones, if any)</source>
      <translation>Chercher dans la vue, ou dans les polygones d’une couche (ceux sélectionnés, s’il y en a)</translation>
    </message>
    <message>
      <source>Close the search (Esc)</source>
      <translation>Fermer la recherche (Échap)</translation>
    </message>
    <message>
      <source>Invert the crosses (I)</source>
      <translation>Inverser les croix (I)</translation>
    </message>
    <message>
      <source>Find similar</source>
      <translation>Semblables</translation>
    </message>
    <message>
      <source>Propose more of the current class (F)</source>
      <translation>Proposer d’autres objets de la classe courante (F)</translation>
    </message>
    <message>
      <source>Cross out the wrong ones.</source>
      <translation>Barrez celles qui sont fausses.</translation>
    </message>
    <message>
      <source>Nothing more was found here.</source>
      <translation>Rien d’autre n’a été trouvé ici.</translation>
    </message>
    <message>
      <source>Accept first</source>
      <translation>Accepter la 1re</translation>
    </message>
    <message>
      <source>The first proposal (Enter)</source>
      <translation>La première proposition (Entrée)</translation>
    </message>
    <message>
      <source>Reject first</source>
      <translation>Rejeter la 1re</translation>
    </message>
    <message>
      <source>The first proposal (X)</source>
      <translation>La première proposition (X)</translation>
    </message>
    <message>
      <source>Accept all</source>
      <translation>Tout accepter</translation>
    </message>
    <message>
      <source>All but those crossed out (A)</source>
      <translation>Toutes sauf celles qui sont barrées (A)</translation>
    </message>
    <message>
      <source>Outline a few of this class first. Find similar learns from them.</source>
      <translation>Détourez d’abord quelques objets de cette classe. La recherche de semblables apprend d’après eux.</translation>
    </message>
    <message>
      <source>{}: {} accepted, {} rejected.</source>
      <translation>{} : {} acceptées, {} rejetées.</translation>
    </message>
    <message>
      <source>Stop</source>
      <translation>Arrêter</translation>
    </message>
    <message>
      <source>Show what was found</source>
      <translation>Montrer ce qui a été trouvé</translation>
    </message>
    <message>
      <source>'{}' has no polygons to search in.</source>
      <translation>« {} » n’a pas de polygones où chercher.</translation>
    </message>
    <message>
      <source>, or choose another file under Settings</source>
      <translation>, ou choisissez un autre fichier dans Réglages</translation>
    </message>
    <message>
      <source>it is read-only</source>
      <translation>il est en lecture seule</translation>
    </message>
    <message>
      <source>The layer '{}' is read-only. Untick that under Project ▸ Properties ▸ Data Sources, then try again.</source>
      <translation>La couche « {} » est en lecture seule. Décochez cette option dans Projet ▸ Propriétés ▸ Sources de données, puis réessayez.</translation>
    </message>
    <message>
      <source>Could not write to {} ({}). Make it writable and close other programs that use it{}. Then try again.</source>
      <translation>Impossible d’écrire dans {} ({}). Rendez-le modifiable et fermez les autres programmes qui l’utilisent{}. Puis réessayez.</translation>
    </message>
    <message>
      <source>{} was not made by this dock, or is damaged.</source>
      <translation>{} n’a pas été créé par ce panneau, ou est endommagé.</translation>
    </message>
    <message>
      <source>Cancel</source>
      <translation>Annuler</translation>
    </message>
    <message>
      <source>Try again</source>
      <translation>Réessayer</translation>
    </message>
    <message>
      <source>Choose a file for the annotations, under Settings.</source>
      <translation>Choisissez un fichier pour les annotations, dans Réglages.</translation>
    </message>
    <message>
      <source>Add an orthomosaic to the project, and choose it as the image.</source>
      <translation>Ajoutez une orthomosaïque au projet, et choisissez-la comme image.</translation>
    </message>
  </context>
</TS>