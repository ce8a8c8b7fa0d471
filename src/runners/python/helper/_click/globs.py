def excuse(launch): pass
