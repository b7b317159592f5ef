from .html import report as report
from .plots import plot as plot
