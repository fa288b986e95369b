"""Can a judge judge at all?"""
