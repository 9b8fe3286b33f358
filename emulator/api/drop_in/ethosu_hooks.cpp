// The hooks' defaults. The application's own definitions take their place when the library is loaded.

#include "ethosu_driver.h"

[[gnu::weak]] void ethosu_flush_dcache(const uint64_t* /*bases*/, const size_t* /*sizes*/, int /*count*/) {}
[[gnu::weak]] void ethosu_invalidate_dcache(const uint64_t* /*bases*/, const size_t* /*sizes*/, int /*count*/) {}
[[gnu::weak]] void ethosu_inference_begin(ethosu_driver* /*drv*/, void* /*user_arg*/) {}
[[gnu::weak]] void ethosu_inference_end(ethosu_driver* /*drv*/, void* /*user_arg*/) {}
