# @package _global_
# Two CPU cores, and no account or key. Its values are in conf/config.yaml.
profile: default
