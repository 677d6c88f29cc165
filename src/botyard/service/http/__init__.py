"""The site that `botyard run` serves: the console, the API and A2A."""
