#include "ethosu_driver.h"
