#include <store.h>
#include <private.h>
#if USE_FAST
store *open_store(void) { return 0; }
#else
store *open_store(void) { return 0; }
#endif
