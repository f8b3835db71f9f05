#pragma once

#define ARDENT_RELEASE "0.1.0"

/* Of model.h5 and checkpoints. Files of a later version are refused. */
enum { FORMAT_VERSION = 1 };
