"""The compiled inner loops: free functions over arrays that release the GIL."""
