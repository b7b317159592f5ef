from .errors import FewbitsError as FewbitsError
from .errors import FewbitsWarning as FewbitsWarning
from .verdicts import Verdict as Verdict
from .verdicts import compare as compare
