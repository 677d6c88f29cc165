from botyard.tools import Toolset

toolset = Toolset()
