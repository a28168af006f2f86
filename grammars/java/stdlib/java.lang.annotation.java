package java.lang.annotation;

interface Annotation { Class<Annotation> annotationType(); }
