"""The backend on `navigator.gpu`."""
