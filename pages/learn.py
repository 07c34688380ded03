from explorer.ui.learn import show_learn

show_learn()
