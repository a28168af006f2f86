#include "store.h"
void die(void) {}
