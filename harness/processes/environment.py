"""The variables that a host gets, where the user has not set them."""

# Left alone, UBSan prints its finding and lets the case pass.
TIMED = {"UBSAN_OPTIONS": "halt_on_error=1"}
# Workers share the cores, so threads that spin or split tiny products only slow each other down.
SHARING_CORES = TIMED | {"OPENBLAS_NUM_THREADS": "1", "OMP_WAIT_POLICY": "PASSIVE"}
