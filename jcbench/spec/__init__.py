"""What a study is made of: study files, models, rubrics, items, requests and scores. `readers` reads their files."""
