from .api import archive_info as archive_info
from .api import compress as compress
from .api import decompress as decompress
from .lengths import byte_bits as byte_bits
from .lengths import code_length as code_length
