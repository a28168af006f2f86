#include "store.h"
void die(void) {}
int main(void) { die(); }
