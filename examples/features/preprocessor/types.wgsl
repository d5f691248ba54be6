#ifdef VEC4
#define ELEMENT vec4f
#else
#define ELEMENT f32
#endif
