#pragma once

#include <emulator/ptx.h>
