from .gaussian import gaussian_information as gaussian_information
from .mutual import mutual_information as mutual_information
from .ranking import information_scores as information_scores
from .ranking import rank as rank
from .results import Ranking as Ranking
