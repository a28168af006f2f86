#include "store.h"
#include "private.h"
int main(void) {
    open_store()->sync();
    die();
    step();
}
