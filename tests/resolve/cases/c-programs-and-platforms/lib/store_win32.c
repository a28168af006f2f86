#include <store.h>
store *open_store(void) { return 0; }
