from .intervals import arithmetic_interval as arithmetic_interval
from .predictors import arithmetic_decode as arithmetic_decode
from .predictors import arithmetic_encode as arithmetic_encode
from .prefix import canonical_code as canonical_code
from .prefix import huffman_code as huffman_code
from .prefix import kraft_sum as kraft_sum
from .prefix import shannon_code as shannon_code
