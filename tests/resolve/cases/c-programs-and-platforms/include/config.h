#define USE_FAST 1
