#include "config.h"
typedef struct store store;
store *open_store(void);
void die(void);
#define REOPEN() open_store()
#include "steps.h"
