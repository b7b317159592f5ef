"""The information bottleneck."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

NEEDS_EXTRA = (
    "BetaVAE",
    "BottleneckClassifier",
    "BottleneckLayer",
    "BottleneckRegressor",
    "PlaneRecorder",
)
