/* Functions that the system provides. A project's own definition of one is taken for a stand-in. Types do not matter. */

int abort(), abs(), aligned_alloc(), alloca(), atexit(), atof(), atoi(), atol(), atoll(), bsearch(), calloc(), exit(),
    free(), getenv(), labs(), llabs(), malloc(), mkdtemp(), mkstemp(), posix_memalign(), putenv(), qsort(), qsort_r(),
    rand(), random(), realloc(), reallocarray(), realpath(), setenv(), srand(), srandom(), strtod(), strtof(), strtol(),
    strtold(), strtoll(), strtoul(), strtoull(), system(), unsetenv();

int bcopy(), bzero(), explicit_bzero(), ffs(), memchr(), memcmp(), memcpy(), memmem(), memmove(), mempcpy(), memrchr(),
    memset(), stpcpy(), strcasecmp(), strcasestr(), strcat(), strchr(), strchrnul(), strcmp(), strcoll(), strcpy(),
    strcspn(), strdup(), strerror(), strerror_r(), strlen(), strncasecmp(), strncat(), strncmp(), strncpy(), strndup(),
    strnlen(), strpbrk(), strrchr(), strsep(), strsignal(), strspn(), strstr(), strtok(), strtok_r();

int asprintf(), clearerr(), fclose(), fdopen(), feof(), ferror(), fflush(), fgetc(), fgets(), fileno(), fopen(),
    fprintf(), fputc(), fputs(), fread(), freopen(), fscanf(), fseek(), fseeko(), ftell(), ftello(), fwrite(), getc(),
    getchar(), getdelim(), getline(), pclose(), perror(), popen(), printf(), putc(), putchar(), puts(), remove(),
    rename(), rewind(), scanf(), setvbuf(), snprintf(), sprintf(), sscanf(), tmpfile(), ungetc(), vasprintf(),
    vfprintf(), vprintf(), vsnprintf(), vsprintf();

int isalnum(), isalpha(), isblank(), iscntrl(), isdigit(), islower(), isprint(), ispunct(), isspace(), isupper(),
    isxdigit(), tolower(), toupper(), setlocale(), localeconv(), mbrtowc(), wcrtomb(), wcslen(), wcwidth();

int ceil(), cos(), exp(), fabs(), floor(), fmod(), frexp(), isfinite(), isinf(), isnan(), ldexp(), log(), log10(),
    log2(), lrint(), modf(), pow(), rint(), round(), sin(), sqrt(), tan(), trunc();

int clock(), clock_gettime(), ctime(), difftime(), gettimeofday(), gmtime(), gmtime_r(), localtime(), localtime_r(),
    mktime(), nanosleep(), sleep(), strftime(), strptime(), time(), timegm(), usleep();

int access(), basename(), chdir(), chmod(), chown(), close(), closedir(), dirname(), dup(), dup2(), execv(), execvp(),
    fcntl(), fdatasync(), flock(), fnmatch(), fork(), fstat(), fsync(), ftruncate(), getcwd(), getopt(), getopt_long(),
    getpid(), getuid(), glob(), ioctl(), isatty(), kill(), link(), longjmp(), lseek(), lstat(), mkdir(), mmap(),
    munmap(), open(), opendir(), pipe(), poll(), pread(), pwrite(), raise(), read(), readdir(), readlink(), readv(),
    rmdir(), select(), sigaction(), signal(), stat(), symlink(), sysconf(), syslog(), umask(), unlink(), utime(),
    waitpid(), write(), writev();

int accept(), bind(), connect(), freeaddrinfo(), getaddrinfo(), gethostname(), getnameinfo(), getsockname(),
    getsockopt(), htonl(), htons(), inet_ntop(), inet_pton(), listen(), ntohl(), ntohs(), recv(), recvfrom(), send(),
    sendto(), setsockopt(), shutdown(), socket(), socketpair();

int dlclose(), dlerror(), dlopen(), dlsym(), pthread_cond_broadcast(), pthread_cond_destroy(), pthread_cond_init(),
    pthread_cond_signal(), pthread_cond_wait(), pthread_create(), pthread_join(), pthread_mutex_destroy(),
    pthread_mutex_init(), pthread_mutex_lock(), pthread_mutex_unlock(), pthread_once(), pthread_self();
