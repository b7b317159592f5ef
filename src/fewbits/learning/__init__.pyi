from .classifiers import prequential_code as prequential_code
from .probes import probe as probe
from .scores import score as score
from .training_codes import training_code as training_code
