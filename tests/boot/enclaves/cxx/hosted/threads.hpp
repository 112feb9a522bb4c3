#pragma once

#include <string>

std::string use_threads();
