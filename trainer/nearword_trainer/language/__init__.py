"""Training recurrent language models. torch is loaded only in a child process."""
