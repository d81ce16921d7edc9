"""Starting the app, and deciding who may reach it."""
