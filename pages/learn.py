from explorer.learn.lessons.page import show_learn

show_learn()
