"""The built-in passes. Each is in the file that has its name, here or one folder down, and is imported when named."""

ALIASES = {
    "elementwise-to-linalg": "convert-elementwise-to-linalg",
    "bufferize": "one-shot-bufferize",
    "linalg-to-affine": "convert-linalg-to-affine-loops",
    "heir-basic-mlir-to-llvm": "lower-to-llvm",
    "wave-lowering": "water-middle-end-lowering",
}
